package timeline

import (
	"context"
	"time"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

const (
	// pulse is how often the process notes the time. A long gap between two pulses means that it was suspended.
	pulse = 500 * time.Millisecond
	// longestPause is the longest gap between two pulses that is not taken for a suspension.
	longestPause = 3 * time.Second
	// deadConnection is how long client-go takes to notice that a connection did not survive.
	deadConnection = 45 * time.Second
)

// Wakefulness tells of the times when this process did not run, as after Ctrl-Z or with a laptop's lid closed.
type Wakefulness struct {
	// Awake is a clock that stands still at those times.
	Awake time.Duration
	// Suspended is their sum.
	Suspended time.Duration
	// CatchingUp is how much longer the watches may still lag behind after the last of them.
	CatchingUp time.Duration
}

// watchdog holds the time of the last pulse, and the totals so far. Its fields are guarded by the timeline's lock.
type watchdog struct {
	running          bool
	last, caughtUp   time.Time
	awake, suspended time.Duration
}

// NoticeSuspensions starts a goroutine that notes the time at each pulse, until ctx ends.
func (t *Timeline) NoticeSuspensions(ctx context.Context) {
	setRunning := func(running bool) {
		t.Wakefulness()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.watchdog.running = running
	}
	setRunning(true)
	go func() {
		defer setRunning(false)
		for cluster.Sleep(ctx, pulse) == nil {
			t.Wakefulness()
		}
	}()
}

// Wakefulness returns the totals so far. It counts as a pulse, since its caller may be the first goroutine to run after a suspension.
func (t *Timeline) Wakefulness() Wakefulness {
	t.mu.Lock()
	defer t.mu.Unlock()
	w, now := &t.watchdog, time.Now()
	// The wall clock is asked too, as the monotonic one stops while a laptop sleeps.
	if gap := max(now.Sub(w.last), now.Round(0).Sub(w.last.Round(0))); w.running && gap > longestPause {
		w.suspended += gap
		w.caughtUp = now.Add(min(gap, deadConnection))
		t.quietSince = now
	} else {
		w.awake += now.Sub(w.last)
	}
	w.last = now
	return Wakefulness{Awake: w.awake, Suspended: w.suspended, CatchingUp: max(0, w.caughtUp.Sub(now))}
}

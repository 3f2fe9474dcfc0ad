package timeline

import (
	"sync"
	"time"

	"github.com/nodelife/nodelife/framework/state"
)

// stops adds up the time in which no wait is charged. Its fields are guarded by the timeline's lock.
type stops struct {
	open  int
	since time.Time
	total time.Duration
}

// StopClock keeps the time from being charged to any stage until resume is called. It is for a program that the run has restarted.
func (t *Timeline) StopClock() (resume func()) {
	t.Update(func(*state.Cluster) {
		if t.stops.open++; t.stops.open == 1 {
			t.stops.since = time.Now()
		}
	})
	return sync.OnceFunc(func() {
		t.Update(func(*state.Cluster) {
			if t.stops.open--; t.stops.open == 0 {
				t.stops.total += time.Since(t.stops.since)
				t.quietSince = time.Now()
			}
		})
	})
}

// Stopped returns how long the clock has been stopped in all, and whether it is now.
func (t *Timeline) Stopped() (total time.Duration, now bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.stops.open > 0 {
		return t.stops.total + time.Since(t.stops.since), true
	}
	return t.stops.total, false
}

// Package wait follows one host through a set of stages, and says which one it stuck at.
package wait

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Waiter runs waits against one timeline.
type Waiter struct {
	Timeline *timeline.Timeline
	Timeouts Timeouts
	// MetalTimeouts, if set, are those of a cloud's bare-metal instances.
	MetalTimeouts Timeouts
	// Progress and Recorder may be nil.
	Progress Progress
	Recorder *recording.Recorder
}

// TimeoutsOf returns the timeouts that fit a host.
func (w *Waiter) TimeoutsOf(host state.Host) Timeouts { return w.Timeouts.For(host, w.MetalTimeouts) }

// Progress hears how waits go. Several may call it at once.
type Progress interface {
	// Met is called when a stage comes to hold, that long into the wait.
	Met(node string, s stage.Stage, after time.Duration)
	// Waiting is called with what a wait is held up by, whenever that may have changed, or with nothing.
	Waiting(node, what string)
	// Ended is called once with the final standing.
	Ended(node string, rows []Row)
}

// Probe looks at a host from a goroutine of its own until ctx ends, handing each finding to report.
type Probe struct {
	// Blank marks the observation as awaited, so that the stage cannot hold before the first finding.
	Blank func(*state.Observations)
	Run   func(ctx context.Context, report Report, pace *Pace)
}

// Report stores a probe's finding and has the host judged again.
type Report func(store func(*state.Observations))

// Request describes one wait.
type Request struct {
	Target state.Target
	Checks []check.Check
	Probes []Probe
	// Settle is how long all the checks must hold together.
	Settle time.Duration
}

// Await returns the host as last judged. Its error is a [*Failure] when the host was at fault
// or could not be judged, and otherwise says why the wait was cut short.
func (w *Waiter) Await(ctx context.Context, request Request) (state.Host, error) {
	if len(request.Checks) == 0 {
		return state.Host{}, errors.New("a wait needs at least one stage")
	}
	var seen state.Observations // Guarded by the timeline's lock.
	again := newRounds(request.Settle, len(request.Probes))
	defer w.startProbes(ctx, request.Probes, &seen, again)()

	track := newTracker(request.Checks, w.Timeouts, request.Settle, time.Now())
	record := w.Recorder.Begin(request.Target, request.Checks, request.Settle)
	var host state.Host
	defer func() { w.progress().Ended(host.Name, track.rows) }()

	last := w.Timeline.Wakefulness().Awake
	lastOutage, _ := w.Timeline.Outage()
	lastStopped, _ := w.Timeline.Stopped()
	var unreachableFor time.Duration
	var name string
	for {
		// This is asked first, so that the findings of the looks that it counts are among those judged.
		lookedAgain := again.final && again.complete()
		verdicts := make([]check.Verdict, len(request.Checks))
		var frame recording.Frame
		changed := w.Timeline.Read(func(c *state.Cluster) {
			frame.Events, frame.Clock = w.Recorder.Events(), c.Clock()
			host = c.Find(request.Target)
			host.Seen = seen
			for i, stageCheck := range request.Checks {
				verdicts[i] = stageCheck.Judge(host)
			}
			host.Cluster = nil
		})
		if name != host.Name { // A host goes by its Machine's name until it has one of its own.
			w.progress().Waiting(name, "")
			name = host.Name
		}
		now, process := time.Now(), w.Timeline.Wakefulness()
		outage, unreachable := w.Timeline.Outage()
		stopped, restarting := w.Timeline.Stopped()
		frame.Charged = max(0, process.Awake-last-(outage-lastOutage)-(stopped-lastStopped))
		frame.Stale = unreachable || process.CatchingUp > 0
		frame.Recovering = w.Timeline.Recovering()
		// A host shows its type only once it has an instance. It keeps its timeouts when its Machine and Node have gone.
		track.timeouts = track.timeouts.For(host, w.MetalTimeouts)
		record.Frame(frame, track.timeouts, host.Seen, verdicts)
		track.charge(frame.Charged)
		track.recovering = frame.Recovering
		unreachableFor += outage - lastOutage
		last, lastOutage, lastStopped = process.Awake, outage, stopped
		for _, row := range track.update(verdicts, now) {
			w.progress().Met(host.Name, row.Stage, now.Sub(track.started))
		}

		result, next := track.decide()
		if track.current >= 0 {
			again.restart()
		} else if !unreachable {
			next = min(next, again.advance(track.held))
		}
		if !unreachable {
			unreachableFor = 0
		}
		switch {
		case unreachable:
			// What we hold may be stale, so nothing is decided on it.
			next = w.Timeouts[stage.Ready] - unreachableFor
			if next <= 0 {
				return host, fmt.Errorf("the API has been unreachable for %s", unreachableFor.Round(time.Second))
			}
			w.progress().Waiting(host.Name, "the API is unreachable; this time is not counted")
		case result == passed && (lookedAgain || request.Settle == 0 || len(request.Probes) == 0):
			record.Pass()
			return host, nil
		case result == passed && again.complete():
			continue // The last look ended while the host was being judged.
		case result == passed:
			next = request.Settle + w.Timeouts[stage.Workload] - track.held
			if next <= 0 {
				return host, fmt.Errorf("a probe did not end its last look at a host that had settled\n\n  %s", host.Name)
			}
			w.progress().Waiting(host.Name, "settled: probing once more")
		case result == failed && process.CatchingUp > 0:
			next = process.CatchingUp
			w.progress().Waiting(host.Name, "this process was suspended, and is catching up")
		case result == failed:
			failure := newFailure(host, track, now)
			failure.Record = record
			return host, failure
		case restarting:
			next = max(next, time.Second) // What is left of a timeout does not shrink meanwhile.
			w.progress().Waiting(host.Name, "an interrupted program is coming back; this time is not counted")
		default:
			w.progress().Waiting(host.Name, track.status())
		}
		select {
		case <-ctx.Done():
			return host, fmt.Errorf("while %s was at %s: %w", host.Name, track.status(), context.Cause(ctx))
		case <-changed:
		case <-time.After(next):
		}
	}
}

func (w *Waiter) startProbes(ctx context.Context, probes []Probe, seen *state.Observations, again *rounds) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	report := func(store func(*state.Observations)) {
		w.Timeline.Update(func(*state.Cluster) { store(seen) })
	}
	var running sync.WaitGroup
	for i, probe := range probes {
		if probe.Blank != nil {
			report(probe.Blank)
		}
		pace := &Pace{rounds: again, probe: i, wake: func() { w.Timeline.Update(func(*state.Cluster) {}) }}
		running.Go(func() { probe.Run(ctx, report, pace) })
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (t *tracker) status() string {
	if t.current < 0 {
		return fmt.Sprintf("settling: every stage must hold for %s", t.settle)
	}
	row := t.rows[t.current]
	return fmt.Sprintf("%s: %s", row.Stage, row.Verdict.Cause)
}

// Quiet returns a waiter that does not announce the stages that come to hold.
func (w *Waiter) Quiet() *Waiter {
	hushed := *w
	hushed.Progress = quiet{w.progress()}
	return &hushed
}

type quiet struct{ Progress }

func (quiet) Met(string, stage.Stage, time.Duration) {}

func (w *Waiter) progress() Progress {
	if w.Progress == nil {
		return silence{}
	}
	return w.Progress
}

type silence struct{}

func (silence) Met(string, stage.Stage, time.Duration) {}
func (silence) Waiting(string, string)                 {}
func (silence) Ended(string, []Row)                    {}

package attempt

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/state"
)

// This file follows a scenario's workers from point to point, and starts each interruption at its own. restarts.go carries them out.

// interruptions is an attempt's part in --interrupt.
type interruptions struct {
	mu       sync.Mutex
	followed []*followed
	passages []interrupt.Passage
	begun    []*restart
	// over is true once the steps have ended. Nothing is restarted during cleanup.
	over bool
}

// followed is a worker that is under test.
type followed struct {
	target   state.Target
	progress interrupt.Progress
	// stays holds the points that it is at now.
	stays map[interrupt.Point]*stay
	// machine names its Machine, and uncounted is true if the Machine API has been restarted since its instances were counted.
	machine   string
	uncounted bool
}

// stay is one worker's time at one point.
type stay struct{ left time.Time }

// restart is one interruption that has begun. The lock guards its record.
type restart struct {
	interrupt.Interruption
	worker *followed
	stay   *stay
	record result.Interruption
	// done is closed once the program is back, or has been given up on.
	done chan struct{}
}

// Follow has the points of a disposable worker count from now on. Until then, the worker is only being prepared.
func (a *Attempt) Follow(worker state.Target) {
	if !a.Interrupted {
		return
	}
	in := &a.interruptions
	in.mu.Lock()
	// A replacement is made before the scenario knows of it, and may have been provisioning during the restart.
	uncounted := slices.ContainsFunc(in.begun, func(r *restart) bool { return r.Program == interrupt.MachineAPI })
	in.followed = append(in.followed, &followed{target: worker, uncounted: uncounted})
	first := len(in.followed) == 1
	in.mu.Unlock()
	if !first {
		return
	}
	a.InBackground(func(ctx context.Context) error {
		for {
			select {
			case <-ctx.Done():
				return nil
			case <-a.notePoints():
			}
		}
	})
}

// notePoints looks where each worker is, and starts the interruptions that are due. The channel is closed at the cluster's next change.
func (a *Attempt) notePoints() <-chan struct{} {
	in := &a.interruptions
	in.mu.Lock()
	defer in.mu.Unlock()
	return a.Client.Timeline.Read(func(c *state.Cluster) {
		for _, worker := range in.followed {
			host := c.Find(worker.target)
			points := worker.progress.At(host)
			host.Cluster = nil
			if host.Machine != nil {
				worker.machine = host.Machine.Name
			}
			stays := map[interrupt.Point]*stay{}
			for _, point := range points {
				if stays[point] = worker.stays[point]; stays[point] == nil {
					stays[point] = &stay{}
					a.arrive(worker, host, point, stays[point])
				}
			}
			for point, ended := range worker.stays {
				if stays[point] == nil {
					ended.left = time.Now()
				}
			}
			worker.stays = stays
		}
	})
}

func (a *Attempt) arrive(worker *followed, host state.Host, point interrupt.Point, at *stay) {
	in := &a.interruptions
	if in.over {
		return
	}
	passage := interrupt.Passage{Point: point, Nth: 1}
	for slices.Contains(in.passages, passage) {
		passage.Nth++
	}
	in.passages = append(in.passages, passage)
	for _, due := range a.Interrupt {
		if due.Passage != passage {
			continue
		}
		earlier := slices.DeleteFunc(slices.Clone(in.begun), func(other *restart) bool { return other.Program != due.Program })
		r := &restart{Interruption: due, worker: worker, stay: at, done: make(chan struct{})}
		r.record = result.Interruption{Name: due.String(), Node: host.Name, Missed: "the scenario ended first"}
		in.begun = append(in.begun, r)
		a.background.Go(func() {
			defer close(r.done)
			for _, other := range earlier {
				<-other.done
			}
			if err := a.carryOut(a.ctx, r, host); err != nil {
				a.cancel(err)
			}
		})
	}
}

// AwaitRestarted returns once every interrupted program is back. A scenario's next step then finds the cluster as it would undisturbed:
// the Machine API's webhooks, for one, go away with its pod.
func (a *Attempt) AwaitRestarted(ctx context.Context) error {
	if !a.Interrupted {
		return nil
	}
	in := &a.interruptions
	for awaited := 0; ; awaited++ {
		a.notePoints()
		in.mu.Lock()
		begun := in.begun
		in.mu.Unlock()
		if awaited == len(begun) {
			return a.countInstances(ctx, false)
		}
		select {
		case <-ctx.Done():
		case <-begun[awaited].done:
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
}

// conclude follows steps that have passed. It waits for the programs, and judges what a restart may have left at the provider.
func (a *Attempt) conclude(ctx context.Context) error {
	if !a.Interrupted {
		return nil
	}
	if err := a.AwaitRestarted(ctx); err != nil {
		return err
	}
	a.stopInterrupting()
	// The scenario's own waits may all have ended before the program was back.
	if records, _ := a.Interruptions(); len(records) > 0 {
		lastBack := slices.MaxFunc(records, func(x, y result.Interruption) int { return x.Back.Compare(y.Back) }).Back
		if err := cluster.Sleep(ctx, time.Until(lastBack.Add(a.Settle))); err != nil {
			return err
		}
	}
	return a.countInstances(ctx, true)
}

func (a *Attempt) stopInterrupting() {
	a.interruptions.mu.Lock()
	defer a.interruptions.mu.Unlock()
	a.interruptions.over = true
}

// Interruptions returns what has become of each interruption, in the order of the request, and the points that the workers came to.
func (a *Attempt) Interruptions() (records []result.Interruption, _ []interrupt.Passage) {
	in := &a.interruptions
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, due := range a.Interrupt {
		record := result.Interruption{Name: due.String(), Missed: "no worker came to that point"}
		if i := slices.IndexFunc(in.begun, func(r *restart) bool { return r.Interruption == due }); i >= 0 {
			record = in.begun[i].record
		}
		records = append(records, record)
	}
	return records, slices.Clone(in.passages)
}

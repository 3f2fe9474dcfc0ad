package attempt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// carryOut restarts a program, and returns once it is back. An error ends the scenario.
func (a *Attempt) carryOut(ctx context.Context, r *restart, host state.Host) error {
	err := a.restart(ctx, r, host)
	if ctx.Err() != nil {
		return nil // The scenario has ended, and says why.
	}
	a.interruptions.mu.Lock()
	if notLanded, is := errors.AsType[*change.NotLandedError](err); is {
		r.record.Missed, err = notLanded.Why, nil
	} else if err == nil {
		r.record.Back = time.Now().UTC()
	}
	record := r.record
	a.interruptions.mu.Unlock()
	switch {
	case err != nil:
		return err
	case record.Missed != "":
		a.Observe("%s missed its point: %s", record.Name, record.Missed)
		return nil
	}
	a.Observe("%s is back after %s", r.Program, wait.Clock(record.Back.Sub(record.At)))
	if r.Point.AtRest() {
		// A needless drain or reboot must have the time to show, before the scenario asks for one of its own or removes the worker.
		defer a.Client.Timeline.StopClock()()
		_ = cluster.Sleep(ctx, a.Settle)
	}
	return nil
}

func (a *Attempt) restart(ctx context.Context, r *restart, host state.Host) error {
	// It may have waited for an earlier restart of the same program. Nobody is to lose a controller for nothing.
	if !a.stillAt(r) {
		return &change.NotLandedError{Why: "the point had passed before the restart could begin"}
	}
	a.Observe("interrupting %s, on %s", r.Interruption, host.Name)
	if _, isController := r.Program.Controller(); isController {
		return a.restartController(ctx, r)
	}
	return a.restartOnWorker(ctx, r, host)
}

// landed notes when a program was stopped.
func (a *Attempt) landed(r *restart, at time.Time) {
	a.notePoints()
	a.interruptions.mu.Lock()
	defer a.interruptions.mu.Unlock()
	r.record.At, r.record.Missed = at.UTC(), ""
	if left := r.stay.left; !left.IsZero() && left.Before(at) {
		r.record.Missed = fmt.Sprintf("it came %s after the point had passed", at.Sub(left).Round(10*time.Millisecond))
	}
	if r.Program == interrupt.MachineAPI {
		for _, worker := range a.interruptions.followed {
			worker.uncounted = true
		}
	}
}

const keepsCrashing = " keeps crashing since it was restarted"

// Each controller has a code of its own, since each has another owner.
var crashesAfterRestart = map[interrupt.Program]check.Fault{
	interrupt.MachineAPI:       check.NewFault("machine-api-crashes-after-restart", "the Machine API"+keepsCrashing),
	interrupt.Approver:         check.NewFault("machine-approver-crashes-after-restart", "the approver"+keepsCrashing),
	interrupt.CloudController:  check.NewFault("cloud-controller-crashes-after-restart", "the cloud controller"+keepsCrashing),
	interrupt.ConfigController: check.NewFault("machine-config-controller-crashes-after-restart", "the config controller"+keepsCrashing),
}

func (a *Attempt) restartController(ctx context.Context, r *restart) error {
	defer a.Client.Timeline.StopClock()()
	entry, err := a.Client.RestartController(ctx, a.ScenarioID, r.Program)
	if err != nil {
		return &Setup{"restart " + string(r.Program), err}
	}
	a.landed(r, time.Now())
	if r.Point.IsEndedBy(r.Program) {
		// The old pod works on until the signal reaches it. If it has finished the job by then, nothing was interrupted.
		if err := a.Client.AwaitStopped(ctx, entry.Controller); err != nil {
			return &Setup{"restart " + string(r.Program), err}
		}
		a.landed(r, time.Now())
	}
	err = a.Client.Undo(ctx, entry)
	if away, is := errors.AsType[*change.NotBackError](err); is && away.Crashes {
		return a.found(ctx, r, crashesAfterRestart[r.Program].Unmet(check.Terminal, away.Lacks))
	}
	return UntestedUnlessStuck(err)
}

// found is a wait that fails at once, so that the recording holds the verdict.
func (a *Attempt) found(ctx context.Context, r *restart, verdict check.Verdict) error {
	judged := check.Check{Stage: r.Point.Stage(), Judge: func(state.Host) check.Verdict { return verdict }}
	_, err := a.Client.Quiet().Await(ctx, wait.Request{Target: r.worker.target, Checks: []check.Check{judged}})
	return err
}

func (a *Attempt) restartOnWorker(ctx context.Context, r *restart, host state.Host) error {
	if !a.made(host.Node) {
		return &change.NotLandedError{Why: "the worker is not one that the run has added"}
	}
	// Only a reset ends other people's pods. The drain has moved them, but for one that has come since.
	if r.Program == interrupt.Power {
		if err := a.Client.NothingToLose(ctx, host.Name); err != nil {
			return &change.NotLandedError{Why: err.Error()}
		}
	}
	resume := a.Client.Timeline.StopClock()
	defer resume()
	began := time.Now()
	var stopped time.Time
	err := a.Client.Act(ctx, a.ScenarioID, fmt.Sprintf("interrupted %s on %s", r.Program, host.Name), func() (err error) {
		switch r.Program {
		case interrupt.Daemon:
			stopped, err = a.Client.RestartDaemon(ctx, host.Node, r.Point.AtRest())
		case interrupt.Kubelet:
			defer a.Client.Interrupt(r.worker.target, "restart the kubelet", journal.Lapse)()
			stopped, err = a.Client.RestartKubelet(ctx, host.Node)
		default:
			defer a.Client.Interrupt(r.worker.target, "reset the host", journal.Reboot, journal.Lapse)()
			stopped, err = a.Client.ResetHost(ctx, host.Node)
		}
		return err
	})
	switch {
	case err == nil:
		a.landed(r, stopped)
		return nil
	case is[*change.NotLandedError](err):
		return err
	case errors.Is(err, change.ErrDaemonNotBack):
		a.landed(r, stopped)
		fault := check.NewFault("daemon-not-back", "the daemon does not start again after its pod was deleted")
		return a.found(ctx, r, fault.Unmet(check.Terminal, err.Error()))
	case errors.Is(err, change.ErrIgnoresStop) && r.Point.AtRest() && a.stillAt(r):
		a.landed(r, time.Now())
		fault := check.NewFault("daemon-ignores-stop", "the daemon has no update to finish, and does not end when its pod is deleted")
		return a.found(ctx, r, fault.Unmet(check.Terminal, err.Error(), "it would hold up an upgrade or a shutdown for ten minutes"))
	}
	// The scenario's next step may never ask whether the worker has come back.
	resume()
	ready := wait.Request{Target: r.worker.target, Checks: check.Of(stage.Ready)}
	if _, err := a.Client.AwaitProbedQuietly(ctx, ready); err != nil {
		a.landed(r, began)
		return err
	}
	return &change.NotLandedError{Why: "nothing shows that it landed: " + err.Error()}
}

func (a *Attempt) stillAt(r *restart) bool {
	a.notePoints()
	a.interruptions.mu.Lock()
	defer a.interruptions.mu.Unlock()
	return r.stay.left.IsZero() && !a.interruptions.over
}

// countInstances asks the provider about each Machine that has lived through a restart of the Machine API.
// Deleting a Machine may take a second instance with it, so a worker is counted as soon as it has joined.
func (a *Attempt) countInstances(ctx context.Context, atEnd bool) error {
	var due []*followed
	a.interruptions.mu.Lock()
	for _, worker := range a.interruptions.followed {
		if worker.uncounted && worker.machine != "" && (atEnd || worker.stays[interrupt.Ready] != nil) {
			worker.uncounted, due = false, append(due, worker)
		}
	}
	a.interruptions.mu.Unlock()
	for _, worker := range due {
		if _, err := a.Client.ProviderForLeaks(ctx); err != nil {
			a.Client.NoteUnchecked(stage.Instance, "whether each Machine has one instance", err.Error())
			return context.Cause(ctx)
		}
		request := wait.Request{Target: state.OfMachine(worker.machine), Checks: []check.Check{a.oneInstance(worker.machine)}}
		if _, err := a.Client.AwaitProbedQuietly(ctx, request); err != nil {
			return UntestedUnlessStuck(err)
		}
	}
	return nil
}

// oneInstance holds if the provider has at most one instance for a Machine, and nothing at all once the Machine has gone.
func (a *Attempt) oneInstance(machine string) check.Check {
	ask := func(ctx context.Context, _ check.Access, _ state.Host) ([]platform.Resource, error) {
		return a.Client.Marked(ctx, machine)
	}
	return check.Polled(stage.Instance, "instances", ask, func(host state.Host, parts []platform.Resource) check.Verdict {
		var all, instances []string
		for _, part := range parts {
			all = append(all, part.Kind+" "+part.ID)
			if part.Kind == platform.InstanceKind {
				instances = append(instances, part.ID)
			}
		}
		switch {
		case host.Machine == nil && len(all) > 0:
			return check.InstanceLeftBehind.Unmet(check.Waiting, all...)
		case len(instances) > 1:
			return check.NewFault("two-instances", "the provider has more than one instance for its Machine").
				Unmet(check.Blocked, instances...)
		}
		return check.Verdict{Status: check.NotApplicable}
	})
}

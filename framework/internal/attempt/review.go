package attempt

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// premises are what a scenario's verdict takes for granted about a cluster that other people use.
type premises struct {
	// suspended is how long the process had been suspended when the scenario began.
	suspended time.Duration
	// watchesPods is true once the scenario draws conclusions from what becomes of a pod.
	watchesPods bool
	// lostNamespace names the run's namespace once it is known to have been deleted.
	lostNamespace string
	// unwatched names the Machines whose health checks the scenario has paused.
	unwatched []string
	// own holds a rule for each object that the scenario has made or changed, and relies on.
	own []Rule
}

// Rule returns the act of somebody else that explains a failure, or nil.
type Rule func(context.Context, Failed) (*premise.Act, error)

// Failed is how a scenario ended. It has a code and a host only if a wait failed.
type Failed struct {
	Stage stage.Stage
	Code  string
	Host  state.Host
	// blamed is true if the failure would count as a regression.
	blamed bool
	// terminal is true if something went wrong, as opposed to not happening in time.
	terminal bool
}

// At reports whether an act that can cause failures at those stages is worth naming. It always is
// when the product is not being blamed, since it then excuses nothing.
func (f Failed) At(stages ...stage.Stage) bool { return !f.blamed || slices.Contains(stages, f.Stage) }

// MayGo notes that the scenario is about to delete a Machine, or to let a controller choose it for deletion.
func (a *Attempt) MayGo(machine string) {
	a.Client.Ask(state.OfMachine(machine), "remove it", journal.MachineDeletion)
}

// WatchesPods notes that the scenario draws conclusions from what becomes of a pod.
func (a *Attempt) WatchesPods() { a.premises.watchesPods = true }

// PausedChecksOf notes that the scenario has paused the health checks of a Machine.
func (a *Attempt) PausedChecksOf(machine string) {
	a.premises.unwatched = append(a.premises.unwatched, machine)
}

// Begin notes how the cluster stands. A namespace that has been deleted since the last scenario is replaced.
func (a *Attempt) Begin(ctx context.Context) error {
	a.openAccount()
	a.premises.suspended = a.Client.Timeline.Wakefulness().Suspended
	return a.renewNamespace(ctx)
}

// renewNamespace has what follows use a new namespace if the run's has been deleted, so that the deletion explains nothing more.
func (a *Attempt) renewNamespace(ctx context.Context) error {
	a.premises.lostNamespace = ""
	_, err := a.Client.LostNamespace(ctx)
	return err
}

// Review decides how the scenario's steps ended. Call it before anything is undone.
//
// If a premise of a failure no longer holds, it returns an error that names the act and does not blame the product.
// It then judges what has happened to the scenario's workers, and to every node if no check of the bystanders is to follow.
func (a *Attempt) Review(ctx context.Context, err error, bystandersFollow bool) error {
	err = a.reviewPremises(ctx, err)
	if outcome := OutcomeOf(err); outcome == result.Failed || outcome == result.Skipped || a.account.name == "" || ctx.Err() != nil {
		a.account.closed = true
		return err
	}
	of := everyNode
	if bystandersFollow {
		of = ownWorkers
	}
	accountErr := a.judgeAccount(ctx, of)
	a.account.closed = accountErr != nil
	// A worker that failed while it was being prepared says nothing of the scenario's claim.
	if err == nil || (isFinding(accountErr) && !is[*Setup](err)) {
		return accountErr
	}
	a.account.closed = true
	return err
}

func (a *Attempt) reviewPremises(ctx context.Context, err error) error {
	if err == nil && a.premises.watchesPods {
		// A pod that went with its namespace would pass for one that a drain evicted.
		act, readErr := a.namespaceDeleted(ctx, Failed{})
		if act != nil {
			return &Interference{Act: *act}
		}
		return readErr
	}
	rules := []Rule{a.namespaceDeleted, a.processSuspended}
	rules = append(rules, a.premises.own...)
	return a.review(ctx, err, append(rules, a.hostDeleted, a.hostTakenDown, a.hostHeld, a.poolChanged)...)
}

func (a *Attempt) review(ctx context.Context, err error, rules ...Rule) error {
	if _, named := errors.AsType[*Interference](err); err == nil || named || Skips(err) || ctx.Err() != nil {
		return err
	}
	var f Failed
	failure, stuck := errors.AsType[*wait.Failure](err)
	_, inSetup := errors.AsType[*Setup](err)
	if stuck && !inSetup && len(failure.Parts()) > 1 { // One host's excuse is not another's.
		var reviewed []error
		for _, part := range failure.Parts() {
			reviewed = append(reviewed, a.review(ctx, part, rules...))
		}
		return wait.Merge(reviewed)
	}
	if stuck {
		f = Failed{failure.Stage, failure.Code, failure.Host(), !failure.Inconclusive && !inSetup, failure.Terminal}
	} else if assertion, ok := errors.AsType[*Assertion](err); ok {
		f = Failed{Stage: assertion.Stage, blamed: true}
	}
	for _, rule := range rules {
		act, readErr := rule(ctx, f)
		if readErr != nil && f.blamed {
			fault := check.NewFault("premise-unreadable", "whether somebody else caused this could not be read")
			act = &premise.Act{Fault: fault, Detail: readErr.Error()}
		}
		switch {
		case act == nil:
		case stuck && !inSetup:
			return failure.Excuse(act.Fault, act.Detail)
		default:
			return &Interference{*act, err}
		}
	}
	return err
}

// Rely adds a rule about one of the scenario's own objects. The function that it returns takes the rule back.
func (a *Attempt) Rely(r Rule) (release func()) {
	released := false
	a.premises.own = append(a.premises.own, func(ctx context.Context, f Failed) (*premise.Act, error) {
		if released {
			return nil, nil
		}
		return r(ctx, f)
	})
	return func() { released = true }
}

package attempt

import (
	"context"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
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

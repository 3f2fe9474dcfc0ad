package run

import (
	"errors"
	"slices"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/session"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// lane runs scenarios one after another, and passes workers from each to the next. A serial run has only its main lane.
type lane struct {
	runner  *Runner
	options *flags.Options
	state   *sharedState

	// client and printer are the session's own in the main lane. Any other lane has its own namespace, and labels its lines.
	client   *change.Client
	printer  *console.Printer
	recorder *recorder
	workers  *workers.Manager
	// later returns the scenarios that the lane will run after one. It is asked when that one begins, and again when it ends.
	later func(after catalogue.Selected, ending bool) []catalogue.Selected

	// forecast holds the demand of each scenario that was looked at, or nil if it will not run.
	forecast  map[string]*workers.Demand
	lastProbe attempt.LastProbe
}

// newLane returns a lane that may have that many extra workers at a time.
func (r *Runner) newLane(client *change.Client, printer *console.Printer, room int) *lane {
	l := &lane{
		runner:   r,
		options:  &r.session.Options,
		state:    &r.state,
		client:   client,
		printer:  printer,
		recorder: &recorder{printer: printer, redactor: r.session.Redactor, waitEnded: r.noteNodes},
		workers:  workers.New(client, room, r.session.Options.UsesFreshWorkers()),
		later:    func(catalogue.Selected, bool) []catalogue.Selected { return nil },
		forecast: map[string]*workers.Demand{},
	}
	client.Progress = l.recorder
	client.Unchecked = l.noteUnchecked
	client.Cloned = l.noteClone
	client.LeftAlone = session.SayLeftAlone(printer)
	return l
}

// noteUnchecked gives a claim to the scenario that is under way, or else to the run.
func (l *lane) noteUnchecked(claim string) {
	claim = l.runner.session.Redactor.Clean(claim)
	if l.recorder.unchecked(claim) {
		return
	}
	l.runner.results.update(func(run *result.Run) {
		if !slices.Contains(run.Unchecked, claim) {
			run.Unchecked = append(run.Unchecked, claim)
		}
	})
}

// noteClone records in the results that a MachineSet was cloned.
func (l *lane) noteClone(source string) {
	if why := l.client.Source.Patch.WhyUnchecked(l.client.Cluster.Platform()); why != "" {
		l.client.NoteUnchecked(stage.Instance, "whether --provider-spec-patch has any effect", why)
	}
	l.runner.results.update(func(run *result.Run) {
		if !slices.Contains(run.MachineSets, source) {
			run.MachineSets = append(slices.Clip(run.MachineSets), source)
		}
	})
}

// tidy undoes what a scenario did and removes the workers that no later one will take. It reports whether all is undone.
func (l *lane) tidy(selected catalogue.Selected, passed bool) bool {
	surplus := l.workers.End(selected.ID, passed)
	return l.undo(slices.DeleteFunc(l.client.Ledger.Own(), func(entry ledger.Entry) bool {
		return entry.Scenario != selected.ID && !slices.ContainsFunc(surplus, func(set ledger.Entry) bool { return set.ID == entry.ID })
	}))
}

// undo reverses entries. If that fails, no further scenario may disturb the cluster.
func (l *lane) undo(entries []ledger.Entry) (undone bool) {
	undone = l.runner.session.Undo(l.client, l.printer, entries)
	if !undone {
		l.state.update(func(now *runState) {
			now.unclean = errors.New("not run, as an earlier scenario's cleanup is incomplete")
		})
	}
	return undone
}

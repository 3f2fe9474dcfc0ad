package run

import (
	"slices"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/result"
)

// lane runs scenarios one after another, and passes workers from each to the next. A serial run has only its main lane.
type lane struct {
	*Runner
	// client and printer hide the session's, which are those of the main lane.
	client   *change.Client
	printer  *console.Printer
	recorder *recorder
	workers  *workers.Manager
	// later returns the scenarios that the lane will run after one. It is asked when that one begins, and again when it ends.
	later func(after Selected, ending bool) []Selected

	// forecast holds the demand of each scenario that was looked at, or nil if it will not run.
	forecast map[string]*workers.Demand
	// networkProven is true while nothing has happened since every node reached the service network.
	networkProven bool
}

// newLane returns a lane that may have that many extra workers at a time.
func (r *Runner) newLane(client *change.Client, printer *console.Printer, room int) *lane {
	l := &lane{
		Runner: r, client: client, printer: printer, forecast: map[string]*workers.Demand{},
		recorder: &recorder{printer: printer, redactor: r.redactor, ownSpecs: client == r.client},
		workers:  workers.New(client, room, r.options.FreshWorkers),
	}
	client.Progress, client.Unchecked, client.Cloned = l.recorder, l.noteUnchecked, l.noteClone
	client.LeftAlone = sayLeftAlone(printer)
	return l
}

// ownSpecs reports whether each of the lane's scenarios is a Ginkgo spec.
func (l *lane) ownSpecs() bool { return l.recorder.ownSpecs }

// noteUnchecked gives a claim to the scenario that is under way, or else to the run.
func (l *lane) noteUnchecked(claim string) {
	if claim = l.redactor.Clean(claim); !l.recorder.unchecked(claim) {
		l.update(func(run *result.Run) {
			if !slices.Contains(run.Unchecked, claim) {
				run.Unchecked = append(run.Unchecked, claim)
			}
		})
	}
}

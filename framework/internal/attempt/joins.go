package attempt

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
)

// Join is how a new worker comes into the cluster.
type Join struct {
	// ByHand is the kind of join: with a Machine or without.
	ByHand bool
	// Special is true if the scenario chose or edited the worker's MachineSet, so that its failure may be that scenario's alone.
	Special bool
}

// Joins remembers a run's failed joins, so that not every later scenario waits for a worker that will not come.
// It is safe for concurrent use. A nil one remembers nothing.
type Joins struct {
	mu sync.Mutex
	// failed holds those since the last success of their kind.
	failed []failedJoin
}

type failedJoin struct {
	Join
	scenario string
	stage    stage.Stage
	fault    check.Fault
	// reported is true if the scenario failed for it, and was not merely kept from its own claim.
	reported bool
}

func (j *Joins) change(edit func([]failedJoin) []failedJoin) {
	if j != nil {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.failed = edit(j.failed)
	}
}

// NoteJoin is given the outcome of a wait for a new worker. It reports whether the worker has now joined.
func (a *Attempt) NoteJoin(join Join, checks []check.Check, err error) (joined bool) {
	if failure, stuck := errors.AsType[*wait.Failure](err); stuck && slices.Contains(check.HealthyStages(), failure.Stage) {
		a.failedJoins.Store(failure, join)
	}
	for _, each := range check.HealthyStages() {
		if err != nil || !slices.ContainsFunc(checks, func(c check.Check) bool { return c.Stage == each }) {
			return false
		}
	}
	a.Joins.change(func(failed []failedJoin) []failedJoin {
		return slices.DeleteFunc(failed, func(f failedJoin) bool { return f.ByHand == join.ByHand })
	})
	return true
}

// CountJoin remembers the error that Review returned, if it is a failed join that nobody else has caused.
func (a *Attempt) CountJoin(reviewed error) {
	failure, stuck := errors.AsType[*wait.Failure](reviewed)
	if join, known := a.failedJoins.Load(failure); stuck && known && !failure.Inconclusive && !is[*Interference](reviewed) {
		a.Joins.change(func(failed []failedJoin) []failedJoin {
			fault := check.NewFault(failure.Code, failure.Cause)
			return append(failed, failedJoin{join.(Join), a.ScenarioID, failure.Stage, fault, !is[*Setup](reviewed)})
		})
	}
}

// Hopeless returns why a scenario that needs a new worker of that kind need not try, or nil.
// testsAt are the stages of a join that the scenario itself tests, if any.
func (j *Joins) Hopeless(byHand bool, testsAt []stage.Stage) (err error) {
	j.change(func(failed []failedJoin) []failedJoin {
		for _, plain := range failed {
			if plain.ByHand != byHand || plain.Special {
				continue
			}
			same := slices.DeleteFunc(slices.Clone(failed), func(f failedJoin) bool {
				return f.ByHand != byHand || f.stage != plain.stage || f.fault != plain.fault
			})
			reported := slices.IndexFunc(same, func(f failedJoin) bool { return f.reported })
			getsThatFar := slices.ContainsFunc(testsAt, func(at stage.Stage) bool { return stage.Compare(at, plain.stage) >= 0 })
			// Until a scenario has failed for it, one that tests the join must run, or the regression would end as "could not test".
			if len(same) >= 2 && (len(testsAt) == 0 || (getsThatFar && reported >= 0)) {
				err = fmt.Errorf("not run, as new workers do not join: node stuck at %s: %s\n\n"+
					"  see %s; %d joins have failed so, and none has succeeded since",
					plain.stage, plain.fault.Cause, same[max(0, reported)].scenario, len(same))
			}
		}
		return failed
	})
	return err
}

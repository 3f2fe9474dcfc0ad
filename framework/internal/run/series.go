package run

import (
	"path"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/state"
)

// series is all the repeats of one scenario.
type series struct {
	Selected
	record result.Scenario
	// decided is the repeat that the scenario's result comes from.
	decided *result.Scenario
	// over is true once no further repeat may run.
	over bool
	// harmed is true if another node was seen to be harmed after a repeat. onHarm, if set, is told at once.
	harmed bool
	onHarm func()
	// failedByHarm is true if that is why the scenario has failed, its own steps not having.
	failedByHarm bool
	// again is true if it runs only to find out whether it harms another node. Its record is then not the scenario's yet.
	again bool
}

// begin opens a scenario's record, unless the run can take no more scenarios.
func (r *Runner) begin(s *series) {
	s.record = unfinished(s.Selected)
	if r.lostLease() {
		r.standing.halt("not run, as " + ledger.ErrLeaseLost.Error())
	}
	switch halted := r.standing.get().halted; {
	case r.signals.Interrupted():
		s.over = true
	case halted != "":
		s.record.Result, s.record.Message, s.over = result.Inconclusive, halted, true
	default:
		r.clearEvidence(s.folder())
		s.record.Started = time.Now().UTC()
	}
	r.storeOf(s, s.record)
}

// folder is where its evidence goes.
func (s *series) folder() string {
	if s.again {
		return path.Join(s.ID, "alone")
	}
	return s.ID
}

func (r *Runner) storeOf(s *series, record result.Scenario) {
	if !s.again {
		r.store(record)
	}
}

// count adds a finished repeat to the scenario's record.
func (r *Runner) count(s *series, once result.Scenario, last bool) {
	s.decided = worse(s.decided, once)
	s.record = tally(s.record, s.decided, once)
	s.over = last || once.Result == result.Skipped || once.Result == result.Inconclusive || r.standing.get().halted != "" || r.signals.Work.Err() != nil
	if !s.over {
		return
	}
	if s.record.Result == result.Passed && s.record.Passes < r.options.Repeat {
		s.record.Result, s.record.Message = result.Inconclusive, "the run ended before every repeat had run"
	}
	r.storeOf(s, s.record)
}

func severity(outcome result.Outcome) int {
	return slices.Index([]result.Outcome{result.Passed, result.Skipped, result.Inconclusive, result.Interrupted, result.Failed}, outcome)
}

// worse returns the repeat that decides a scenario: the first failure, if there is one.
func worse(decided *result.Scenario, next result.Scenario) *result.Scenario {
	if decided != nil && severity(decided.Result) >= severity(next.Result) {
		return decided
	}
	return &next
}

// tally adds one repeat to a scenario's record.
func tally(record result.Scenario, decided *result.Scenario, once result.Scenario) result.Scenario {
	record.Result, record.Stage, record.Node, record.Message = decided.Result, decided.Stage, decided.Node, decided.Message
	record.Cause, record.LikelyCause, record.RestsOn, record.Try = decided.Cause, decided.LikelyCause, decided.RestsOn, decided.Try
	record.Steps, record.Trigger, record.Observations, record.Evidence = decided.Steps, decided.Trigger, decided.Observations, decided.Evidence
	record.Spans = slices.Concat(record.Spans, once.Spans)
	record.Unchecked = slices.Concat(record.Unchecked, state.Missing(once.Unchecked, record.Unchecked))
	record.Seconds = seconds(record.Started)
	record.Runs += once.Runs
	if once.Result == result.Passed {
		record.Passes++
	}
	return record
}

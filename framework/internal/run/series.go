package run

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/diagnose/evidence"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/state"
)

// series is all the repeats of one scenario.
type series struct {
	scenario catalogue.Selected
	record   result.Scenario
	// decided is the repeat that the scenario's result comes from.
	decided *result.Scenario
	// search is nil unless the interruptions of each repeat depend on the earlier ones.
	search *interrupt.Search
	// over is true once no further repeat may run.
	over bool
	// besideOthers is true if other lanes may run meanwhile.
	besideOthers bool
	// harm is what a repeat has found that any scenario beside it may have caused, or "". onHarm, if set, is told at once.
	harm   harm
	onHarm func()
	// failedByHarm is true if that is why the scenario has failed, and nothing of its own.
	failedByHarm bool
	// refusedAsUnfit is true if the cluster's state kept a repeat from beginning.
	refusedAsUnfit bool
	// rerun is true if it runs alone after a first turn beside others. Its record is then not the scenario's yet.
	rerun bool
	// collector is that of the last repeat that began, or nil. made names the objects that the repeats have created.
	collector *evidence.Collector
	made      []string
}

// harm is a finding about something that all the scenarios of a run share.
type harm string

const (
	nodeHarmed        harm = "another node was harmed"
	operatorUnhealthy harm = "the machine-config operator was unhealthy"
)

func (s *series) sawNodeHarmed() bool { return s.harm == nodeHarmed }

func (s *series) failedItself() bool { return s.record.Result == result.Failed && !s.failedByHarm }

// begin opens a scenario's record, unless the run can take no more scenarios.
func (r *Runner) begin(s *series) {
	options := &r.session.Options
	s.record = unfinished(s.scenario, options)
	s.search = interrupt.NewSearch(options.Interrupt, options.Seed, options.Repeat)
	s.record.Rerun = r.session.Redactor.Clean(options.Rerun(s.scenario.Scenario, r.bug))
	if r.session.LostLease() {
		r.state.halt("not run, as " + ledger.ErrLeaseLost.Error())
	}
	switch halted := r.state.get().halted; {
	case r.session.Signals.Interrupted():
		s.over = true
	case halted != "":
		s.record.Result, s.record.Message, s.over = result.Inconclusive, halted, true
	default:
		r.clearEvidence(s.folder())
		s.record.Started = time.Now().UTC()
	}
	r.storeUnlessRerun(s, s.record)
}

// clearEvidence removes what an earlier run into the same directory saved for a scenario.
func (r *Runner) clearEvidence(folder string) {
	if err := os.RemoveAll(filepath.Join(r.session.Artifacts, evidence.Folder, folder)); err != nil {
		r.caution("cannot clear old evidence: %v", err)
	}
}

// noteHarm records what a repeat has found, which may have failed by itself as well.
func (s *series) noteHarm(found harm, failedItself bool) {
	if !s.sawNodeHarmed() {
		s.harm = found
	}
	if !failedItself && (s.decided == nil || s.decided.Result != result.Failed) {
		s.failedByHarm = true
	}
	if s.onHarm != nil {
		s.onHarm()
	}
}

// folder is where its evidence goes.
func (s *series) folder() string {
	if s.rerun {
		return path.Join(s.scenario.ID, "alone")
	}
	return s.scenario.ID
}

func (r *Runner) storeUnlessRerun(s *series, record result.Scenario) {
	if !s.rerun {
		r.results.store(record)
	}
}

// count adds a finished repeat to the scenario's record.
func (r *Runner) count(s *series, repeat result.Scenario, last bool) {
	s.decided = worse(s.decided, repeat)
	s.record = tally(s.record, s.decided, repeat)
	untested := repeat.Result == result.Skipped || repeat.Result == result.Inconclusive
	runEnds := r.state.get().halted != "" || r.session.Signals.Work.Err() != nil
	s.over = last || untested || runEnds
	if !s.over {
		return
	}
	if s.record.Result == result.Passed && !last {
		s.record.Result, s.record.Message = result.Inconclusive, "the run ended before every repeat had run"
	}
	if s.search != nil {
		s.record = concludeSearch(s.record, s.search)
	}
	r.storeUnlessRerun(s, s.record)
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

// tally adds one repeat to a scenario's record. All that tells how the scenario ended comes from the deciding repeat.
func tally(before result.Scenario, decided *result.Scenario, repeat result.Scenario) result.Scenario {
	record := *decided
	record.ID, record.Name, record.Claim = before.ID, before.Name, before.Claim
	record.Required, record.FailsAt, record.Bugs = before.Required, before.FailsAt, before.Bugs
	record.Started, record.Seconds = before.Started, seconds(before.Started)
	record.Spans = slices.Concat(before.Spans, repeat.Spans)
	record.Trials = slices.Concat(before.Trials, repeat.Trials)
	record.Rerun = cmp.Or(decided.Rerun, before.Rerun)
	record.Unchecked = slices.Concat(before.Unchecked, state.Missing(repeat.Unchecked, before.Unchecked))
	record.Runs, record.Passes = before.Runs+repeat.Runs, before.Passes
	if repeat.Result == result.Passed {
		record.Passes += repeat.Runs
	}
	return record
}

package run

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/onsi/ginkgo/v2"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/run/evidence"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
)

// repeat is one run of one scenario, from admission to cleanup. It spans three of Ginkgo's nodes:
// start is the spec's body, review follows it, and finish comes after the scenario's own DeferCleanups.
type repeat struct {
	*Runner
	series *series
	// number counts from 1.
	number    int
	title     string
	started   time.Time
	collector *evidence.Collector

	attempt    *attempt.Attempt
	bystanders *attempt.Bystanders
	// once is the repeat's result so far, and told is the outcome that has been announced.
	once result.Scenario
	told result.Outcome
}

func (r *Runner) newRepeat(s *series, number int) *repeat {
	title, folder := s.ID, s.ID
	if r.options.Repeat > 1 {
		title, folder = fmt.Sprintf("%s (%d of %d)", s.ID, number, r.options.Repeat), path.Join(s.ID, strconv.Itoa(number))
	}
	return &repeat{
		Runner: r, series: s, number: number, title: title, started: time.Now(),
		collector: &evidence.Collector{Started: time.Now(), Client: r.client, Redactor: r.redactor, ArtifactDir: r.artifacts, Subfolder: folder},
		once:      result.Scenario{Runs: 1, Result: result.Inconclusive, Message: "the scenario's result could not be reviewed"},
	}
}

// start admits the scenario and runs its steps.
func (p *repeat) start() {
	ctx, selected := p.signals.Work, p.series.Selected
	p.printer.Restart()
	p.recording.During(selected.ID)
	p.printer.Line(console.Heading, "\n%s: %s", p.title, selected.Claim)
	admission, notes, err := p.admit(ctx, selected, p.options.Repeat-p.number)
	if err != nil {
		p.once = p.conclude(selected, result.Scenario{}, err, p.collector)
		p.close()
		return
	}
	p.recorder.begin()
	for _, note := range notes {
		p.recorder.Observe(note)
	}
	p.attempt = attempt.New(ctx, p.client, p.workers, p.recorder, attempt.Request{
		ScenarioID: selected.ID, AssertsAt: selected.FailsAt[0], Settle: p.options.Settle, MaxWorkers: admission.Workers,
		BorrowsExisting: admission.BorrowsExisting, Node: p.options.Node, Invariants: p.options.Suite.invariantsOf(selected.Scenario),
	})
	ginkgo.DeferCleanup(p.finish) // The first to be registered is the last to run.

	if err = p.attempt.Begin(ctx); err == nil && selected.Disruptive() {
		p.bystanders, err = p.attempt.NoteBystanders(ctx, p.networkProven)
		p.networkProven, p.disturbed = false, true
	}
	if err != nil {
		p.attempt.Stop(err)
	}
	p.attempt.Execute(func(ctx context.Context) { selected.Run(ctx, scenario.NewEnv(p.attempt, selected.Scenario)) })
}

// review decides how the steps ended, and saves the evidence while nothing has been undone.
func (p *repeat) review() {
	if p.attempt == nil {
		return
	}
	p.decide(p.attempt.Review(p.signals.Work, p.attempt.Err(ginkgo.CurrentSpecReport())))
	if p.once.Result != result.Passed {
		p.tell()
	}
}

func (p *repeat) decide(err error) {
	p.collector.Timeline()
	p.once = p.conclude(p.series.Selected, p.recorder.soFar(), err, p.collector)
}

// tell gives bad news before cleanup, which takes minutes and which a kill may cut short.
func (p *repeat) tell() {
	s := p.series
	p.store(tally(s.record, worse(s.decided, p.once), p.once))
	p.announce(p.title, p.once)
	p.told = p.once.Result
}

// finish undoes what the scenario did, and checks the other nodes.
func (p *repeat) finish() {
	if p.once.Result == result.Passed && ginkgo.CurrentSpecReport().Failed() { // One of the scenario's own cleanups has failed.
		p.review()
	}
	p.attempt.End()
	tidied := !p.keeps(p.once) && p.tidy(p.series.Selected, p.once.Result == result.Passed)
	if p.bystanders != nil {
		p.checkBystanders(tidied)
	}
	// Cleanup and that check have added to the record since the result was decided.
	recorded := p.recorder.soFar()
	p.once.Steps, p.once.Observations, p.once.Unchecked, p.once.Spans = recorded.Steps, recorded.Observations, recorded.Unchecked, recorded.Spans
	p.recorder.end()
	p.close()
}

// checkBystanders runs after cleanup, so that harm from removing the scenario's workers fails the scenario that added them.
func (p *repeat) checkBystanders(tidied bool) {
	selected, passed := p.series.Selected, p.once.Result == result.Passed
	if !tidied && !p.kept {
		p.recheck = append(p.recheck, pendingCheck{selected, p.bystanders, p.collector})
	}
	p.recorder.step("checking that the other nodes were not affected")
	var err error
	p.networkProven, err = p.bystanders.Check(p.signals.Work)
	// A scenario that did not pass keeps its own result, unless that is "could not test" and another node was harmed.
	if harmed := attempt.OutcomeOf(err) == result.Failed; !passed && (!harmed || p.once.Result == result.Failed) {
		p.noteBystanders(err)
		return
	}
	if p.decide(err); err == nil {
		return
	}
	// The workers that were kept for later scenarios go too.
	if p.workers.Held() > 0 {
		p.tell()
	}
	if !p.keeps(p.once) && tidied {
		p.tidy(selected, false)
	}
}

// close counts the repeat, and ends its spec the same way.
func (p *repeat) close() {
	if p.told != p.once.Result {
		p.announce(p.title, p.once)
	}
	p.recording.During("")
	p.count(p.series, p.once, p.number == p.options.Repeat)
	endSpec(p.once)
}

// keeps halts the run if a failure is to be left for inspection.
func (r *Runner) keeps(once result.Scenario) bool {
	if once.Result == result.Failed && r.options.KeepOnFailure {
		r.kept, r.halted = true, "not run, as a failure was kept for inspection"
	}
	return r.kept
}

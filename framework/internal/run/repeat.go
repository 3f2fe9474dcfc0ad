package run

import (
	"context"
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/diagnose/evidence"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
)

// repeat is one run of one scenario, from admission to cleanup. As a spec it spans three of Ginkgo's nodes:
// startSpec is the body, reviewSpec follows it, and finishSpec comes after the scenario's own DeferCleanups.
type repeat struct {
	*lane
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

func (l *lane) newRepeat(s *series, number int) *repeat {
	title, folder := s.ID, s.folder()
	if l.options.Repeat > 1 {
		title, folder = fmt.Sprintf("%s (%d of %d)", s.ID, number, l.options.Repeat), path.Join(folder, strconv.Itoa(number))
	}
	return &repeat{
		lane: l, series: s, number: number, title: title, started: time.Now(),
		collector: &evidence.Collector{Started: time.Now(), Client: l.client, Redactor: l.redactor, ArtifactDir: l.artifacts, Subfolder: folder},
		once:      result.Scenario{Runs: 1, Result: result.Inconclusive, Message: "the scenario's result could not be reviewed"},
	}
}

// open admits the scenario, and reports whether its steps are to run. If not, the repeat is closed.
func (p *repeat) open() bool {
	ctx, selected := p.signals.Work, p.series.Selected
	p.printer.Restart()
	p.client.Recorder.During(selected.ID)
	p.printer.Line(console.Heading, "\n%s: %s", p.title, selected.Claim)
	admission, notes, err := p.admit(ctx, selected, p.options.Repeat-p.number)
	if err != nil {
		p.once = p.conclude(selected, result.Scenario{}, err, p.collector)
		p.close()
		return false
	}
	p.recorder.begin()
	for _, note := range notes {
		p.recorder.Observe(note)
	}
	p.attempt = attempt.New(ctx, p.client, p.workers, p.recorder, attempt.Request{
		ScenarioID: selected.ID, AssertsAt: selected.FailsAt[0], Settle: p.options.Settle, MaxWorkers: admission.Workers,
		BorrowsExisting: admission.BorrowsExisting, Node: p.options.Node, Invariants: p.options.Suite.invariantsOf(selected.Scenario),
		Beside: !p.ownSpecs(), Joins: p.joins,
	})
	return true
}

func (p *repeat) steps(ctx context.Context) {
	selected := p.series.Selected
	err := p.attempt.Begin(ctx)
	if err == nil && selected.Disruptive() {
		p.bystanders, err = p.attempt.NoteBystanders(ctx, p.networkProven)
		p.networkProven = false
		p.standing.set(func(now *standing) { now.disturbed = true })
	}
	if err != nil {
		p.attempt.Stop(err)
	}
	selected.Run(ctx, scenario.NewEnv(p.attempt, selected.Scenario))
}

// runBeside is a whole repeat of a scenario that is no spec of its own.
func (p *repeat) runBeside() {
	if p.open() {
		p.review(p.attempt.ExecuteBeside(p.steps))
		p.finish()
	}
}

// review decides how the steps ended, and saves the evidence while nothing has been undone.
func (p *repeat) review(err error) {
	err = p.attempt.Review(p.signals.Work, err, p.bystanders != nil)
	p.attempt.CountJoin(err)
	p.decide(err)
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
	p.storeOf(s, tally(s.record, worse(s.decided, p.once), p.once))
	p.announce(p.title, p.once)
	p.told = p.once.Result
}

// finish undoes what the scenario did, and checks the other nodes.
func (p *repeat) finish() {
	p.attempt.End()
	if p.demand(p.signals.Work, p.series.Selected) != nil && !p.ownSpecs() {
		p.workers.Expect(p.upcoming(p.signals.Work, p.series.Selected, p.options.Repeat-p.number, true))
	}
	tidied := !p.keeps(p.once) && p.tidy(p.series.Selected, p.once.Result == result.Passed)
	if p.bystanders != nil {
		p.checkBystanders(tidied)
	}
	p.attempt.Release(p.once.Result == result.Passed)
	// Cleanup and that check have added to the record since the result was decided.
	recorded := p.recorder.soFar()
	p.once.Steps, p.once.Observations, p.once.Unchecked, p.once.Spans = recorded.Steps, recorded.Observations, recorded.Unchecked, recorded.Spans
	p.recorder.end()
	p.demandBugChecked()
	p.close()
}

// checkBystanders runs after cleanup, so that harm from removing the scenario's workers fails the scenario that added them.
func (p *repeat) checkBystanders(tidied bool) {
	selected, passed := p.series.Selected, p.once.Result == result.Passed
	p.standing.set(func(now *standing) {
		if !tidied && !now.kept {
			now.recheck = append(now.recheck, pendingCheck{selected, p.bystanders, p.collector})
		}
	})
	p.recorder.Step("checking that the other nodes were not affected")
	var err error
	p.networkProven, err = p.bystanders.Check(p.signals.Work)
	harmed := attempt.OutcomeOf(err) == result.Failed
	if p.series.harmed = p.series.harmed || harmed; harmed && p.series.onHarm != nil {
		p.series.onHarm()
	}
	// A scenario that did not pass keeps its own result, unless that is "could not test" and another node was harmed.
	if !passed && (!harmed || p.once.Result == result.Failed) {
		p.noteBystanders(err)
		return
	}
	if earlier := p.series.decided; harmed && (earlier == nil || earlier.Result != result.Failed) {
		p.series.failedByHarm = true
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

// close counts the repeat, and ends its spec, if it has one, the same way.
func (p *repeat) close() {
	if p.told != p.once.Result {
		p.announce(p.title, p.once)
	}
	p.client.Recorder.During("")
	p.count(p.series, p.once, p.number == p.options.Repeat)
	if p.ownSpecs() {
		endSpec(p.once)
	}
}

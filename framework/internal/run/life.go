package run

import (
	"context"
	"errors"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/attempt/driver"
	"github.com/nodelife/nodelife/framework/internal/diagnose/evidence"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/internal/observe/health"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
)

// life is one repeat of one scenario.
type life struct {
	lane   *lane
	series *series
	driver driver.Driver
	// number counts the repeats from 1.
	number    int
	title     string
	collector *evidence.Collector
	// interruptions are the restarts that --interrupt makes in this repeat.
	interruptions interrupt.Set

	attempt *attempt.Attempt
	// bystanders is nil for a harmless scenario, and for one that could not begin.
	bystanders *attempt.Bystanders
	// record is the repeat's result so far, and announced is the outcome that has been printed.
	record    result.Scenario
	announced result.Outcome
}

// live takes the scenario through its six steps, and returns the result.
//
// In a spec of the scenario's own, steps 2 and 5 wait while Ginkgo runs the scenario's code: see [driver.InSpec].
// Steps 1, 3 and 6 call a scenario's needs, premises and invariants. A panic in those must not cost the cleanup, so they catch it.
func (l *life) live(ctx context.Context) result.Scenario {
	l.open()
	if err := driver.Catch(func() error { return l.preflight(ctx) }); err != nil {
		_, l.series.refusedAsUnfit = errors.AsType[*health.UnfitError](err)
		l.record = l.lane.runner.withOutcome(l.series.scenario, result.Scenario{}, err, l.collector)
		return l.close()
	}
	err := l.runSteps()
	err = l.review(ctx, err)
	l.saveEvidence(err)
	undone := l.cleanUp(ctx)
	l.judgeInvariants(ctx, undone)
	return l.close()
}

// preflight is step 1. It makes room among the run's workers, and decides whether the scenario can run on this cluster.
func (l *life) preflight(ctx context.Context) error {
	selected, options := l.series.scenario, l.lane.options
	admission, notes, err := l.lane.prepareFor(ctx, selected, l.repeatsLeft())
	if err != nil {
		return err
	}
	l.printHeading()
	l.series.collector = l.collector
	l.lane.recorder.begin(l.driver)
	for _, note := range notes {
		l.lane.recorder.Observe(note)
	}
	l.attempt = attempt.New(ctx, l.lane.client, l.lane.workers, l.lane.recorder, attempt.Request{
		ScenarioID:      selected.ID,
		AssertsAt:       selected.FailsAt[0],
		Settle:          options.Settle,
		MaxWorkers:      admission.Demand.AtOnce,
		BorrowsExisting: admission.BorrowsExisting,
		Node:            options.Node,
		Invariants:      options.Suite.InvariantsOf(selected.Scenario),
		Driver:          l.driver,
		Joins:           l.lane.runner.joins,
		Interrupted:     options.Interrupted(),
		Interrupt:       l.interruptions,
	})
	if l.series.search != nil {
		l.series.search.Use(admission.Restarts)
	}
	return nil
}

// runSteps is step 2. It notes how the other nodes stand, and calls the scenario's Run.
func (l *life) runSteps() error {
	selected := l.series.scenario
	return l.attempt.Run(func(ctx context.Context) {
		err := l.attempt.Begin(ctx)
		if err == nil && selected.Disruptive() {
			l.bystanders, err = l.attempt.NoteBystanders(ctx, &l.lane.lastProbe, &l.lane.runner.baseline)
			l.lane.state.update(func(now *runState) { now.disturbed = true })
		}
		if err != nil {
			l.attempt.Stop(err)
		}
		selected.Run(ctx, scenario.NewEnv(l.attempt, selected.Scenario))
	})
}

// review is step 3. It asks who caused a failure, and judges every change to the scenario's workers.
// [attempt.OutcomeOf] turns the error that it returns into the scenario's result.
func (l *life) review(ctx context.Context, err error) error {
	reviewed := driver.Catch(func() error { return l.attempt.Review(ctx, err, l.bystanders != nil) })
	l.attempt.CountJoin(reviewed)
	return reviewed
}

// saveEvidence is step 4. It writes the result and its diagnosis while nothing has been undone.
// Bad news is given at once, since cleanup takes minutes and a kill may cut it short.
func (l *life) saveEvidence(err error) {
	l.recordOutcome(err)
	l.noteOperator()
	if !l.passed() {
		l.publish()
	}
}

// noteOperator has a failure for the machine-config operator's health count as harm, since another scenario may have caused it.
func (l *life) noteOperator() {
	byOperator := l.record.Code == check.OperatorDegraded.Code || l.record.Code == check.OperatorUnavailable.Code
	if l.record.Result == result.Failed && byOperator {
		l.series.noteHarm(operatorUnhealthy, false)
	}
}

// cleanUp is step 5. It runs the scenario's own cleanups, and undoes its entries in the ledger,
// apart from the workers that later scenarios will take. It reports whether all is undone.
func (l *life) cleanUp(ctx context.Context) (undone bool) {
	if err := l.attempt.RunDeferred(); err != nil && l.passed() {
		l.saveEvidence(l.review(ctx, err))
	} else if err != nil {
		l.attempt.Observe("a cleanup of the scenario's own failed too: %v", err)
	}
	l.attempt.End()
	for _, entry := range l.lane.client.Ledger.Own() {
		if entry.Scenario == l.series.scenario.ID && entry.Object != nil {
			l.series.made = append(l.series.made, entry.Object.Name)
		}
	}
	l.lane.lookAhead(ctx, l.series.scenario, l.repeatsLeft())
	if l.lane.state.get().kept {
		return false
	}
	return l.lane.tidy(l.series.scenario, l.passed())
}

// judgeInvariants is step 6. It judges the other nodes after cleanup, so that harm from removing
// the scenario's workers fails the scenario that added them. A harmless scenario's review has judged them already.
func (l *life) judgeInvariants(ctx context.Context, undone bool) {
	if l.bystanders == nil {
		return
	}
	if !undone {
		l.lane.runner.recheckLater(pendingCheck{l.series.scenario, l.bystanders, l.collector})
	}
	l.lane.recorder.Step("checking that the other nodes were not affected")
	err := driver.Catch(func() error { return l.bystanders.Check(ctx) })
	harmed := attempt.OutcomeOf(err) == result.Failed
	if harmed {
		l.series.noteHarm(nodeHarmed, l.record.Result == result.Failed && !l.attempt.WorkerPoolChanged())
	}
	// A scenario that did not pass keeps its own result, unless that is "could not test" and another node was harmed.
	if l.record.Result == result.Failed || (!l.passed() && !harmed) {
		l.lane.noteBystanders(err)
		return
	}
	if err == nil && l.series.scenario.HasOwnPool() && !l.series.besideOthers {
		l.lane.recorder.Step("checking the machine-config operator and the worker pool")
		err = l.lane.judgeOperator(ctx)
	}
	l.recordOutcome(err)
	l.noteOperator()
	if err != nil {
		l.dropKeptWorkers(undone)
	}
}

// dropKeptWorkers removes the workers that cleanup has kept for later scenarios, since the scenario has not passed after all.
func (l *life) dropKeptWorkers(undone bool) {
	if l.lane.workers.Held() > 0 {
		l.publish()
	}
	if undone && !l.lane.state.get().kept {
		l.lane.tidy(l.series.scenario, false)
	}
}

func (l *life) passed() bool { return l.record.Result == result.Passed }

func (l *life) repeatsLeft() int { return max(0, l.lane.options.Repeat-l.number) }

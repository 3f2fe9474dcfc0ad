package run

import (
	"context"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/observe/health"
	"github.com/nodelife/nodelife/framework/internal/preflight"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// prepareFor makes room for a scenario among the run's workers, and decides whether it can run. Its notes are for the results.
func (l *lane) prepareFor(ctx context.Context, selected catalogue.Selected, repeatsLeft int) (preflight.Admission, []string, error) {
	request := preflight.RequestFor(*l.options, selected)
	if unclean := l.state.get().unclean; selected.Disruptive() && unclean != nil {
		if _, err := preflight.Admit(ctx, l.client, selected.Scenario, request); attempt.Skips(err) {
			return preflight.Admission{}, nil, err
		}
		return preflight.Admission{}, nil, unclean
	}
	if l.forecast[selected.ID] == nil {
		delete(l.forecast, selected.ID) // What kept it from running may have passed.
	}
	var notes []string
	if demand := l.demand(ctx, selected); demand != nil {
		note := func(text string) { notes = append(notes, text) }
		if err := l.makeRoom(ctx, selected, *demand, repeatsLeft, note); err != nil {
			return preflight.Admission{}, nil, err
		}
	}
	request.HoldsWorker = l.workers.Held() > 0
	admission, err := preflight.Admit(ctx, l.client, selected.Scenario, request)
	// A worker of ours may be what makes the cluster unfit, and would do so for every later scenario too.
	if attempt.OutcomeOf(err) == result.Inconclusive && !preflight.LacksSetting(err) {
		l.tidy(selected, false)
	}
	return admission, append(notes, admission.Cautions...), err
}

// makeRoom removes the workers that stand in a scenario's way, orders those of later ones, and lets the cluster catch up.
func (l *lane) makeRoom(
	ctx context.Context, selected catalogue.Selected, demand workers.Demand, repeatsLeft int, note func(string),
) error {
	if err := l.hopeless(selected, demand); err != nil {
		l.tidy(selected, false)
		return err
	}
	surplus := l.workers.Begin(ctx, demand, selected.AtRest(), l.upcoming(ctx, selected, repeatsLeft, false), note)
	if len(surplus) > 0 && !l.undo(surplus) && selected.Disruptive() {
		return l.state.get().unclean
	}
	if now := l.state.get(); now.disturbed || (selected.Disruptive() && !now.awaitedCalm) {
		l.awaitCalm(ctx, calmFor(selected))
	}
	return nil
}

// hopeless refuses a scenario that needs a new worker, once such workers have kept failing to join.
func (l *lane) hopeless(selected catalogue.Selected, demand workers.Demand) error {
	if demand.AtOnce == 0 || (demand.Takes > 0 && demand.Takes <= len(l.workers.Resting())) {
		return nil
	}
	var testsAt []stage.Stage
	if selected.Workers.Takes == 0 {
		testsAt = slices.DeleteFunc(slices.Clone(selected.FailsAt), func(at stage.Stage) bool {
			return !slices.Contains(check.HealthyStages(), at)
		})
	}
	return l.runner.joins.Hopeless(demand.ByHand, testsAt)
}

// demand returns what a scenario will do with extra workers, or nil if it will not run.
func (l *lane) demand(ctx context.Context, selected catalogue.Selected) *workers.Demand {
	if _, known := l.forecast[selected.ID]; !known {
		l.forecast[selected.ID] = nil
		request := preflight.RequestFor(*l.options, selected)
		request.HoldsWorker = l.workers.Held() > 0
		if demand, runs := preflight.Forecast(ctx, l.client, selected.Scenario, request); runs {
			l.forecast[selected.ID] = &demand
		}
	}
	return l.forecast[selected.ID]
}

// lookAhead tells the workers' manager what follows a scenario that is ending. A lane may only now choose its next one.
func (l *lane) lookAhead(ctx context.Context, selected catalogue.Selected, repeatsLeft int) {
	if l.demand(ctx, selected) != nil {
		l.workers.Expect(l.upcoming(ctx, selected, repeatsLeft, true))
	}
}

// upcoming lists the demands of a scenario's further repeats, and of all that are planned after it.
func (l *lane) upcoming(ctx context.Context, selected catalogue.Selected, repeatsLeft int, ending bool) []workers.Demand {
	demands := slices.Repeat([]workers.Demand{*l.demand(ctx, selected)}, repeatsLeft)
	for _, later := range l.later(selected, ending) {
		if demand := l.demand(ctx, later); demand != nil {
			demands = append(demands, slices.Repeat([]workers.Demand{*demand}, l.options.Repeat)...)
		}
	}
	return demands
}

// firstCalm bounds the wait for a cluster that the run has not yet disturbed. A pool counts a node that has come or gone within seconds.
const firstCalm = 20 * time.Second

// calmFor returns what a scenario's preflight will ask of the pools, beyond that they are steady.
func calmFor(selected catalogue.Selected) func(*state.Cluster) error {
	switch {
	case selected.AtRest():
		return health.PoolSettled
	case selected.HasOwnPool():
		return health.OperatorHealthy
	}
	return func(*state.Cluster) error { return nil }
}

// awaitCalm lets the cluster catch up with what this run or somebody else has just done, so that the next
// preflight does not take that for trouble. It reports whether the cluster did. If not, that preflight says why.
func (l *lane) awaitCalm(ctx context.Context, poolsFit func(*state.Cluster) error) bool {
	limit := l.client.Timeouts[stage.MachineConfig] / 5
	l.state.update(func(now *runState) { now.awaitedCalm = true })
	if !l.state.get().disturbed {
		limit = min(limit, firstCalm)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return l.client.Timeline.Until(ctx, func(c *state.Cluster) bool {
		return health.Steady(c) == nil && (len(c.Pools) == 0 || poolsFit(c) == nil)
	}) == nil
}

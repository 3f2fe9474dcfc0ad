package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/observe/health"
	"github.com/nodelife/nodelife/framework/internal/run/preflight"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// admit makes room for a scenario among the run's workers, and decides whether it can run. Its notes are for the results.
func (l *lane) admit(ctx context.Context, selected Selected, repeats int) (admission preflight.Admission, notes []string, err error) {
	request := l.options.preflightRequest(selected)
	if unclean := l.standing.get().unclean; selected.Disruptive() && unclean != nil {
		if _, err := preflight.Admit(ctx, l.client, selected.Scenario, request); attempt.Skips(err) {
			return admission, nil, err
		}
		return admission, nil, unclean
	}
	if l.forecast[selected.ID] == nil {
		delete(l.forecast, selected.ID) // What kept it from running may have passed.
	}
	if demand := l.demand(ctx, selected); demand != nil {
		if err := l.hopeless(selected, *demand); err != nil {
			l.networkProven = l.networkProven && l.workers.Held() == 0
			l.tidy(selected, false)
			return admission, nil, err
		}
		// If a node comes or goes before the scenario begins and harms the others, that is not the scenario's doing.
		if selected.AtRest() && l.workers.Joining() {
			l.networkProven = false
		}
		note := func(text string) { notes = append(notes, text) }
		if surplus := l.workers.Begin(ctx, *demand, selected.AtRest(), l.upcoming(ctx, selected, repeats, false), note); len(surplus) > 0 {
			l.networkProven = false
			if !l.undoOrRefuse(surplus) && selected.Disruptive() {
				return admission, nil, l.standing.get().unclean
			}
		}
		if now := l.standing.get(); now.disturbed || (selected.Disruptive() && !now.awaitedCalm) {
			l.awaitCalm(ctx, selected.AtRest())
		}
	}
	request.HoldsWorker = l.workers.Held() > 0
	admission, err = preflight.Admit(ctx, l.client, selected.Scenario, request)
	// A worker of ours may be what makes the cluster unfit, and would do so for every later scenario too.
	if attempt.OutcomeOf(err) == result.Inconclusive && !preflight.LacksSetting(err) {
		l.networkProven = false
		l.tidy(selected, false)
	}
	return admission, append(notes, admission.Cautions...), err
}

// hopeless refuses a scenario that needs a new worker, once such workers have kept failing to join.
func (l *lane) hopeless(selected Selected, demand workers.Demand) error {
	if demand.AtOnce == 0 || (demand.Takes > 0 && demand.Takes <= len(l.workers.Resting())) {
		return nil
	}
	var testsAt []stage.Stage
	if selected.Workers.Takes == 0 {
		testsAt = slices.DeleteFunc(slices.Clone(selected.FailsAt), func(at stage.Stage) bool { return !slices.Contains(check.HealthyStages(), at) })
	}
	return l.joins.Hopeless(demand.ByHand, testsAt)
}

// demand returns what a scenario will do with extra workers, or nil if it will not run.
func (l *lane) demand(ctx context.Context, selected Selected) *workers.Demand {
	if _, known := l.forecast[selected.ID]; !known {
		l.forecast[selected.ID] = nil
		request := l.options.preflightRequest(selected)
		request.HoldsWorker = l.workers.Held() > 0
		if demand, runs := preflight.Forecast(ctx, l.client, selected.Scenario, request); runs {
			l.forecast[selected.ID] = &demand
		}
	}
	return l.forecast[selected.ID]
}

// upcoming lists the demands of a scenario's further repeats, and of all that are planned after it.
func (l *lane) upcoming(ctx context.Context, selected Selected, repeats int, ending bool) []workers.Demand {
	demands := slices.Repeat([]workers.Demand{*l.demand(ctx, selected)}, repeats)
	for _, later := range l.later(selected, ending) {
		if demand := l.demand(ctx, later); demand != nil {
			demands = append(demands, slices.Repeat([]workers.Demand{*demand}, l.options.Repeat)...)
		}
	}
	return demands
}

// tidy undoes what a scenario did and removes the workers that no later one will take. It reports whether all is undone.
func (l *lane) tidy(selected Selected, passed bool) bool {
	surplus := l.workers.End(selected.ID, passed)
	return l.undoOrRefuse(slices.DeleteFunc(l.client.Ledger.Own(), func(entry ledger.Entry) bool {
		return entry.Scenario != selected.ID && !slices.ContainsFunc(surplus, func(set ledger.Entry) bool { return set.ID == entry.ID })
	}))
}

// undoOrRefuse undoes entries. If that fails, no further scenario may disturb the cluster.
func (l *lane) undoOrRefuse(entries []ledger.Entry) bool {
	if !l.undoThrough(l.client, l.printer, entries) {
		l.standing.set(func(now *standing) {
			now.unclean = errors.New("not run, as an earlier scenario's cleanup is incomplete")
		})
		return false
	}
	return true
}

// firstCalm bounds the wait for a cluster that the run has not yet disturbed. A pool counts a node that has come or gone within seconds.
const firstCalm = 20 * time.Second

// awaitCalm lets the cluster, and if asked its worker pool, catch up with what this run or somebody
// else has just done, so that the next preflight does not take that for trouble. If they do not, that preflight says so.
func (l *lane) awaitCalm(ctx context.Context, pool bool) {
	limit := l.client.Timeouts[stage.MachineConfig] / 5
	if !l.standing.set(func(now *standing) { now.awaitedCalm = true }).disturbed {
		limit = min(limit, firstCalm)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = l.client.Timeline.Until(ctx, func(c *state.Cluster) bool {
		return health.Steady(c) == nil && (!pool || len(c.Pools) == 0 || health.PoolSettled(c) == nil)
	})
}

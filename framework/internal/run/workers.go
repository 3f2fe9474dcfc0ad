package run

import (
	"context"
	"errors"
	"slices"
	"time"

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
func (r *Runner) admit(ctx context.Context, selected Selected, repeats int) (admission preflight.Admission, notes []string, err error) {
	request := r.options.preflightRequest(selected)
	if selected.Disruptive() && r.unclean != nil {
		if _, err := preflight.Admit(ctx, r.client, selected.Scenario, request); attempt.Skips(err) {
			return admission, nil, err
		}
		return admission, nil, r.unclean
	}
	if r.forecast[selected.ID] == nil {
		delete(r.forecast, selected.ID) // What kept it from running may have passed.
	}
	if demand := r.demand(ctx, selected); demand != nil {
		// If a node comes or goes before the scenario begins and harms the others, that is not the scenario's doing.
		if selected.AtRest() && r.workers.Joining() {
			r.networkProven = false
		}
		note := func(text string) { notes = append(notes, text) }
		if surplus := r.workers.Begin(ctx, *demand, selected.AtRest(), r.upcoming(ctx, selected, repeats), note); len(surplus) > 0 {
			r.networkProven = false
			if !r.undoOrRefuse(surplus) && selected.Disruptive() {
				return admission, nil, r.unclean
			}
		}
		if r.disturbed || (selected.Disruptive() && !r.awaitedCalm) {
			r.awaitCalm(ctx, selected.AtRest())
		}
	}
	request.HoldsWorker = r.workers.Held() > 0
	admission, err = preflight.Admit(ctx, r.client, selected.Scenario, request)
	// A worker of ours may be what makes the cluster unfit, and would do so for every later scenario too.
	if attempt.OutcomeOf(err) == result.Inconclusive && !preflight.LacksSetting(err) {
		r.networkProven = false
		r.tidy(selected, false)
	}
	return admission, append(notes, admission.Cautions...), err
}

// demand returns what a scenario will do with extra workers, or nil if it will not run.
func (r *Runner) demand(ctx context.Context, selected Selected) *workers.Demand {
	if _, known := r.forecast[selected.ID]; !known {
		r.forecast[selected.ID] = nil
		request := r.options.preflightRequest(selected)
		request.HoldsWorker = r.workers.Held() > 0
		if demand, runs := preflight.Forecast(ctx, r.client, selected.Scenario, request); runs {
			r.forecast[selected.ID] = &demand
		}
	}
	return r.forecast[selected.ID]
}

// upcoming lists the demands of a scenario's further repeats, and of all that are planned after it.
func (r *Runner) upcoming(ctx context.Context, selected Selected, repeats int) []workers.Demand {
	demands := slices.Repeat([]workers.Demand{*r.demand(ctx, selected)}, repeats)
	position := slices.IndexFunc(r.planned, func(other Selected) bool { return other.ID == selected.ID })
	for _, later := range r.planned[position+1:] {
		if demand := r.demand(ctx, later); demand != nil {
			demands = append(demands, slices.Repeat([]workers.Demand{*demand}, r.options.Repeat)...)
		}
	}
	return demands
}

// tidy undoes what a scenario did and removes the workers that no later one will take. It reports whether all is undone.
func (r *Runner) tidy(selected Selected, passed bool) bool {
	surplus := r.workers.End(selected.ID, passed)
	return r.undoOrRefuse(slices.DeleteFunc(r.client.Ledger.Own(), func(entry ledger.Entry) bool {
		return entry.Scenario != selected.ID && !slices.ContainsFunc(surplus, func(set ledger.Entry) bool { return set.ID == entry.ID })
	}))
}

// undoOrRefuse undoes entries. If that fails, no further scenario may disturb the cluster.
func (r *Runner) undoOrRefuse(entries []ledger.Entry) bool {
	if !r.undo(entries) {
		r.unclean = errors.New("not run, as an earlier scenario's cleanup is incomplete")
		return false
	}
	return true
}

// firstCalm bounds the wait for a cluster that the run has not yet disturbed. A pool counts a node that has come or gone within seconds.
const firstCalm = 20 * time.Second

// awaitCalm lets the cluster, and if asked its worker pool, catch up with what this run or somebody
// else has just done, so that the next preflight does not take that for trouble. If they do not, that preflight says so.
func (r *Runner) awaitCalm(ctx context.Context, pool bool) {
	limit := r.client.Timeouts[stage.MachineConfig] / 5
	if r.awaitedCalm = true; !r.disturbed {
		limit = min(limit, firstCalm)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	_ = r.client.Timeline.Until(ctx, func(c *state.Cluster) bool {
		return health.Steady(c) == nil && (!pool || len(c.Pools) == 0 || health.PoolSettled(c) == nil)
	})
}

package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/preflight"
	"github.com/nodelife/nodelife/internal/result"
	"github.com/nodelife/nodelife/internal/spec"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/stock"
)

// admit makes room for a scenario among the run's workers, and decides whether it can run. Its notes are for the results.
func (r *Runner) admit(ctx context.Context, selected Selected, repeats int) (ask spec.Ask, notes []string, err error) {
	ask = r.options.ask(selected)
	if selected.Disruptive() && r.unclean != nil {
		if _, err := spec.Admit(ctx, r.site, selected.Scenario, ask); outcomeOf(err) == result.Skipped {
			return ask, nil, err
		}
		return ask, nil, r.unclean
	}
	if r.forecast[selected.ID] == nil {
		delete(r.forecast, selected.ID) // What kept it from running may have passed.
	}
	if demand := r.demand(ctx, selected); demand != nil {
		// If a node comes or goes before the scenario begins and harms the others, that is not the scenario's doing.
		if selected.AtRest() && r.stock.Joining() {
			r.networkProven = false
		}
		surplus := r.stock.Begin(ctx, *demand, selected.AtRest(), r.upcoming(ctx, selected, repeats), func(note string) { notes = append(notes, note) })
		if len(surplus) > 0 {
			r.networkProven = false
			if !r.undoOrRefuse(surplus) && selected.Disruptive() {
				return ask, nil, r.unclean
			}
		}
		r.awaitCalm(ctx, selected.AtRest())
	}
	ask.InStock = r.stock.Held() > 0
	_, err = spec.Admit(ctx, r.site, selected.Scenario, ask)
	// A worker of ours may be what makes the cluster unfit, and would do so for every later scenario too.
	if outcomeOf(err) == result.Inconclusive && !spec.LacksSetting(err) {
		r.networkProven = false
		r.tidy(selected, false)
	}
	return ask, notes, err
}

// demand returns what a scenario will do with extra workers, or nil if it will not run.
func (r *Runner) demand(ctx context.Context, selected Selected) *stock.Demand {
	if _, known := r.forecast[selected.ID]; !known {
		r.forecast[selected.ID] = nil
		ask := r.options.ask(selected)
		ask.InStock = r.stock.Held() > 0
		if demand, runs := spec.Forecast(ctx, r.site, selected.Scenario, ask); runs {
			r.forecast[selected.ID] = &demand
		}
	}
	return r.forecast[selected.ID]
}

// upcoming lists the demands of a scenario's further repeats, and of all that are planned after it.
func (r *Runner) upcoming(ctx context.Context, selected Selected, repeats int) []stock.Demand {
	demands := slices.Repeat([]stock.Demand{*r.demand(ctx, selected)}, repeats)
	position := slices.IndexFunc(r.planned, func(other Selected) bool { return other.ID == selected.ID })
	for _, later := range r.planned[position+1:] {
		if demand := r.demand(ctx, later); demand != nil {
			demands = append(demands, slices.Repeat([]stock.Demand{*demand}, r.options.Repeat)...)
		}
	}
	return demands
}

// tidy undoes what a scenario did and removes the workers that no later one will take. It reports whether all is undone.
func (r *Runner) tidy(selected Selected, passed bool) bool {
	surplus := r.stock.End(selected.ID, passed)
	return r.undoOrRefuse(slices.DeleteFunc(r.site.Ledger.Own(), func(entry ledger.Entry) bool {
		return entry.Scenario != selected.ID && !slices.ContainsFunc(surplus, func(lot ledger.Entry) bool { return lot.ID == entry.ID })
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

// awaitCalm lets the cluster, and if asked its worker pool, catch up with what this run did, so
// that the next preflight does not take that for trouble. If they do not, that preflight says so.
func (r *Runner) awaitCalm(ctx context.Context, pool bool) {
	if !r.disturbed {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, r.site.Budgets[stage.MachineConfig]/5)
	defer cancel()
	_ = r.site.Timeline.Until(ctx, func(c *state.Cluster) bool {
		return preflight.Steady(c) == nil && (!pool || len(c.Pools) == 0 || preflight.PoolSettled(c) == nil)
	})
}

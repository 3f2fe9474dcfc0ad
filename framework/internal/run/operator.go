package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/observe/health"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// This file judges what the scenarios with pools of their own have in common: the machine-config operator and the worker pool.
// That is done once their pools have gone: after a scenario that ran by itself, and once for all that ran side by side.

// judgeOperator fails if the run has left the operator or the worker pool unhealthy. What it cannot tell, it lists as unchecked.
func (l *lane) judgeOperator(ctx context.Context) error {
	const claim = "whether the machine-config operator and the worker pool are healthy afterwards"
	if now := l.state.get(); now.kept || now.unclean != nil {
		l.client.NoteUnchecked(stage.MachineConfig, claim, "the run's changes have not all been undone")
		return nil //nolint:nilerr // the cleanup has reported its own error
	}
	_, err := l.client.Quiet().Await(ctx, wait.Request{
		Target: state.Named(state.MachineConfigOperator),
		Checks: []check.Check{{Stage: stage.MachineConfig, Judge: func(host state.Host) check.Verdict {
			return health.AfterOwnPools(host.Cluster)
		}}},
	})
	if attempt.OutcomeOf(err) != result.Inconclusive {
		return err
	}
	why, _, _ := strings.Cut(err.Error(), "\n")
	l.client.NoteUnchecked(stage.MachineConfig, claim, why)
	return nil
}

// judgeOperatorFor judges the operator for scenarios that have run side by side, and reports whether one of them has failed for it.
func (r *Runner) judgeOperatorFor(ctx context.Context, together []*series) (failed bool) {
	ran := slices.DeleteFunc(slices.Clone(together), func(s *series) bool { return s.collector == nil })
	// Such a scenario begins only if the operator is healthy, so what is wrong now has come about since.
	withPools := slices.DeleteFunc(slices.Clone(ran), func(s *series) bool { return !s.scenario.HasOwnPool() })
	if len(withPools) == 0 {
		return false
	}
	r.session.Printer.Timed(console.Plain, "checking the machine-config operator and the worker pool, for %s", namesOf(withPools))
	err := r.main.judgeOperator(ctx)
	if err == nil {
		return false
	}
	bearer, named := bearerOf(err.Error(), withPools)
	if bearer.failedItself() {
		bearer.record.Observations = append(slices.Clip(bearer.record.Observations), fmt.Sprintf("afterwards: %v", err))
	} else {
		bearer.collector.Client = r.main.client // Its own lane has closed.
		bearer.record = r.failedAfterAll(bearer.scenario, bearer.record, err, bearer.collector)
		if !named && len(ran) > 1 {
			bearer.record.Message += fmt.Sprintf("\n\n  This counts against all of %s. They ran together, and nothing names one of them.",
				namesOf(ran))
		}
		r.session.Printer.Announce(bearer.scenario.ID, bearer.record)
	}
	r.results.store(bearer.record)
	for _, other := range withPools {
		if other != bearer && other.failedByHarm && other.harm == operatorUnhealthy {
			other.record = reportedUnder(other.record, operatorUnhealthy, bearer)
			r.results.store(other.record)
		}
	}
	return true
}

// bearerOf picks the scenario that answers for a complaint: the one whose pool or config the complaint names, if there is one.
// Otherwise it is one that has seen the trouble, or else one whose own failure would not hide it.
func bearerOf(complaint string, withPools []*series) (bearer *series, named bool) {
	isNamed := func(name string) bool { return strings.Contains(complaint, name) }
	if i := slices.IndexFunc(withPools, func(s *series) bool { return slices.ContainsFunc(s.made, isNamed) }); i >= 0 {
		return withPools[i], true
	}
	if i := slices.IndexFunc(withPools, func(s *series) bool { return s.failedByHarm && s.harm == operatorUnhealthy }); i >= 0 {
		return withPools[i], false
	}
	return withPools[max(0, slices.IndexFunc(withPools, func(s *series) bool { return !s.failedItself() }))], false
}

package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
)

// runAlone runs scenarios again, one at a time, and stores none of the results.
func (r *Runner) runAlone(ctx context.Context, firsts []*series) []*series {
	if !r.state.get().kept && !r.session.LostLease() {
		r.main.undo(r.main.workers.End("", false)) // A worker that has booted ahead would be a neighbour too.
	}
	l := r.newSideLane(r.session.Options.MaxExtraWorkers)
	defer l.close()
	again := make([]*series, len(firsts))
	for i, first := range firsts {
		again[i] = &series{scenario: first.scenario, rerun: true}
		l.runSeries(ctx, again[i])
	}
	return again
}

// crowdedOut reports whether a scenario could not test for a reason that a scenario beside it may have given it.
func (s *series) crowdedOut() bool {
	return s.record.Result == result.Inconclusive && (s.refusedAsUnfit || s.record.Code == check.OperatorOccupied.Code)
}

// runCrowdedOutAlone gives such scenarios the turn that a serial run would have given them. A failure never gets a second turn.
func (r *Runner) runCrowdedOutAlone(ctx context.Context, crowded []*series) {
	if now := r.state.get(); len(crowded) == 0 || now.halted != "" || now.unclean != nil {
		return
	}
	// What has outlasted the lanes was not their passing doing, and would refuse each scenario again.
	if !r.main.awaitCalm(ctx, calmFor(crowded[0].scenario)) {
		return
	}
	r.caution("\n%s could not test beside other scenarios; each now runs alone", namesOf(crowded))
	for i, alone := range r.runAlone(ctx, crowded) {
		r.results.store(inPlaceOf(crowded[i], alone))
	}
}

// inPlaceOf returns the record of a scenario's turn alone, which says how its first turn ended.
func inPlaceOf(first, alone *series) result.Scenario {
	ending, _, _ := strings.Cut(cmp.Or(first.record.Message, string(first.record.Result)), "\n")
	record := alone.record
	record.Observations = append(slices.Clip(record.Observations), "it ran again alone; beside other scenarios: "+ending)
	return record
}

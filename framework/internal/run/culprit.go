package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/diagnose"
	"github.com/nodelife/nodelife/framework/result"
)

// findCulprit runs again, one at a time, the scenarios that were under way when another node was harmed.
// Their first results stand until all have run, so a kill in between never leaves a pass in place of the harm.
func (r *Runner) findCulprit(ctx context.Context, suspects []*series) {
	r.caution("\nanother node was harmed while %s ran; each now runs alone", namesOf(suspects))
	l := r.newSideLane(r.session.Options.MaxExtraWorkers)
	again := make([]*series, len(suspects))
	for i, first := range suspects {
		again[i] = &series{scenario: first.scenario, rerun: true}
		l.runSeries(ctx, again[i])
	}
	l.close()
	records := blame(suspects, again)
	// A failure is stored before any pass.
	slices.SortStableFunc(records, func(a, b result.Scenario) int { return severity(b.Result) - severity(a.Result) })
	for _, record := range records {
		r.results.store(record)
	}
}

func namesOf(all []*series) string {
	names := make([]string, len(all))
	for i, s := range all {
		names[i] = s.scenario.ID
	}
	return strings.Join(names, ", ")
}

// blame returns the records of scenarios that ran together while another node was harmed, given how each then did alone.
func blame(together, alone []*series) []result.Scenario {
	culprits := slices.DeleteFunc(slices.Clone(alone), func(s *series) bool { return !s.harmed })
	// The harm is the result of a scenario only if that did not fail by itself.
	bearer := slices.IndexFunc(together, func(s *series) bool { return s.failedByHarm })
	if bearer < 0 {
		bearer = slices.IndexFunc(together, func(s *series) bool { return s.harmed })
	}
	records := make([]result.Scenario, len(together))
	for i, first := range together {
		record := first.record
		switch ownFailure := record.Result == result.Failed && !first.failedByHarm; {
		case len(culprits) > 0:
			if !ownFailure {
				record = alone[i].record
			}
			record.Observations = append(slices.Clip(record.Observations),
				fmt.Sprintf("another node was harmed while %s ran together; run alone, the harm came back with %s",
					namesOf(together), namesOf(culprits)))
		case i == bearer:
			record.Message += fmt.Sprintf("\n\n  The harm to another node counts against all of %s. "+
				"They ran together, and none was seen to cause it alone.", namesOf(together))
		case !ownFailure && record.Result != result.Skipped:
			record.Result, record.Passes = result.Inconclusive, 0
			diagnose.Diagnosis{}.Fill(&record)
			record.Message = "another node was harmed while it ran beside other scenarios\n\n" +
				"  the failure is reported once, under " + together[bearer].scenario.ID
		}
		records[i] = record
	}
	return records
}

package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/diagnose"
	"github.com/nodelife/nodelife/framework/result"
)

// findCulprit runs again, one at a time, the scenarios that were under way when another node or the operator was found harmed.
// Their first results stand until all have run, so a kill in between never leaves a pass in place of the harm.
func (r *Runner) findCulprit(ctx context.Context, suspects []*series) {
	r.caution("\n%s while %s ran; each now runs alone", harmAmong(suspects), namesOf(suspects))
	records := blame(suspects, r.runAlone(ctx, suspects))
	// A failure is stored before any pass.
	slices.SortStableFunc(records, func(a, b result.Scenario) int { return severity(b.Result) - severity(a.Result) })
	for _, record := range records {
		r.results.store(record)
	}
}

// harmAmong returns the gravest harm that any of the scenarios has found.
func harmAmong(suspects []*series) harm {
	if slices.ContainsFunc(suspects, (*series).sawNodeHarmed) {
		return nodeHarmed
	}
	return operatorUnhealthy
}

func namesOf(all []*series) string {
	names := make([]string, len(all))
	for i, s := range all {
		names[i] = s.scenario.ID
	}
	return strings.Join(names, ", ")
}

// blame returns the records of scenarios that ran together while harm was done, given how each then did alone.
func blame(together, alone []*series) []result.Scenario {
	found := harmAmong(together)
	culprits := slices.DeleteFunc(slices.Clone(alone), func(s *series) bool { return s.harm != found })
	// The harm is the result of a scenario only if that did not fail by itself.
	bearer := slices.IndexFunc(together, func(s *series) bool { return s.failedByHarm && s.harm == found })
	if bearer < 0 {
		bearer = slices.IndexFunc(together, func(s *series) bool { return s.harm == found })
	}
	records := make([]result.Scenario, len(together))
	for i, first := range together {
		record := first.record
		switch {
		case len(culprits) > 0:
			if !first.failedItself() {
				record = inPlaceOf(first, alone[i])
			}
			record.Observations = append(slices.Clip(record.Observations),
				fmt.Sprintf("%s while %s ran together; run alone, the harm came back with %s", found, namesOf(together), namesOf(culprits)))
		case i == bearer:
			record.Message += fmt.Sprintf("\n\n  That %s counts against all of %s. "+
				"They ran together, and none was seen to cause it alone.", found, namesOf(together))
		case first.failedItself(), record.Result == result.Skipped:
		case alone[i].record.Result == result.Failed:
			record = inPlaceOf(first, alone[i]) // It has found something else.
		default:
			record = reportedUnder(record, found, together[bearer])
		}
		records[i] = record
	}
	return records
}

// reportedUnder returns the record of a scenario that could not test, for harm that is another scenario's result.
func reportedUnder(record result.Scenario, found harm, bearer *series) result.Scenario {
	record.Result, record.Passes = result.Inconclusive, 0
	diagnose.Diagnosis{}.Fill(&record)
	record.Message = fmt.Sprintf("%s while it ran beside other scenarios\n\n  the failure is reported once, under %s",
		found, bearer.scenario.ID)
	return record
}

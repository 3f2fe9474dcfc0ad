// Package conclusion draws from a run's record: its verdict, what it left unchecked, and whether a failure is a known bug.
package conclusion

import (
	"slices"

	"github.com/nodelife/nodelife/framework/result"
)

// Decide sets the verdict from the scenarios. A run that was marked Interrupted stays so.
// It also adds the scenarios' unchecked claims to the run's. They do not change the verdict.
func Decide(r *result.Run) {
	r.Unchecked = AllUnchecked(r)
	has := func(outcome result.Outcome) bool {
		return slices.ContainsFunc(r.Scenarios, func(s result.Scenario) bool { return s.Result == outcome })
	}
	requiredSkip := slices.ContainsFunc(r.Scenarios, func(s result.Scenario) bool { return s.Result == result.Skipped && s.Required })
	switch {
	case r.Verdict == result.Interrupted || has(result.Interrupted):
		r.Verdict = result.Interrupted
	case has(result.Failed):
		r.Verdict = result.Failed
	case has(result.Inconclusive) || requiredSkip || !has(result.Passed) || r.Message != "" || len(r.Leftovers) > 0:
		r.Verdict = result.Inconclusive
	default:
		r.Verdict = result.Passed
	}
}

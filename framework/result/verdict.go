package result

import "slices"

// The exit codes, in the order in which they win.
const (
	ExitUsage        = 2
	ExitInterrupted  = 130
	ExitRegression   = 10
	ExitLeftovers    = 12
	ExitInconclusive = 11
	ExitPassed       = 0
)

// Decide sets the verdict from the scenarios. A run that was marked Interrupted stays so.
// It also adds the scenarios' unchecked claims to the run's. They do not change the verdict.
func (r *Run) Decide() {
	r.Unchecked = r.AllUnchecked()
	has := func(outcome Outcome) bool {
		return slices.ContainsFunc(r.Scenarios, func(s Scenario) bool { return s.Result == outcome })
	}
	requiredSkip := slices.ContainsFunc(r.Scenarios, func(s Scenario) bool { return s.Result == Skipped && s.Required })
	switch {
	case r.Verdict == Interrupted || has(Interrupted):
		r.Verdict = Interrupted
	case has(Failed):
		r.Verdict = Failed
	case has(Inconclusive) || requiredSkip || !has(Passed) || r.Message != "" || len(r.Leftovers) > 0:
		r.Verdict = Inconclusive
	default:
		r.Verdict = Passed
	}
}

// ExitCode is the process's exit code for a decided run.
func (r *Run) ExitCode() int {
	switch {
	case r.Verdict == Interrupted:
		return ExitInterrupted
	case r.Verdict == Failed:
		return ExitRegression
	case len(r.Leftovers) > 0:
		return ExitLeftovers
	case r.Verdict == Passed:
		return ExitPassed
	}
	return ExitInconclusive
}

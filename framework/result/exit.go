package result

// The exit codes, in the order in which they win.
const (
	ExitUsage        = 2
	ExitInterrupted  = 130
	ExitRegression   = 10
	ExitLeftovers    = 12
	ExitInconclusive = 11
	ExitPassed       = 0
)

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

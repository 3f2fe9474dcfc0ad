package conclusion

import (
	"testing"

	"github.com/nodelife/nodelife/framework/result"
)

func TestTheFirstExitCodeThatAppliesWins(t *testing.T) {
	of := func(outcomes ...result.Outcome) (scenarios []result.Scenario) {
		for _, outcome := range outcomes {
			scenarios = append(scenarios, result.Scenario{Result: outcome})
		}
		return scenarios
	}
	left := []string{"a VM"}
	for name, c := range map[string]struct {
		run  result.Run
		want int
	}{
		"passed, with a skip": {result.Run{Scenarios: of(result.Passed, result.Skipped)}, 0},
		"nothing selected":    {result.Run{}, 11},
		"everything skipped":  {result.Run{Scenarios: of(result.Skipped)}, 11},
		"a named scenario skipped": {
			result.Run{Scenarios: append(of(result.Passed), result.Scenario{Result: result.Skipped, Required: true})},
			11,
		},
		"inconclusive":           {result.Run{Scenarios: of(result.Passed, result.Inconclusive)}, 11},
		"leftovers":              {result.Run{Scenarios: of(result.Inconclusive), Leftovers: left}, 12},
		"a regression":           {result.Run{Scenarios: of(result.Inconclusive, result.Failed), Leftovers: left}, 10},
		"interrupted":            {result.Run{Scenarios: of(result.Failed, result.Interrupted), Leftovers: left}, 130},
		"interrupted in cleanup": {result.Run{Scenarios: of(result.Passed), Verdict: result.Interrupted}, 130},
	} {
		Decide(&c.run)
		if c.run.ExitCode() != c.want || (c.run.Verdict == result.Passed) != (c.want == 0) {
			t.Errorf("%s: verdict %s, exit code %d, want %d", name, c.run.Verdict, c.run.ExitCode(), c.want)
		}
	}
}

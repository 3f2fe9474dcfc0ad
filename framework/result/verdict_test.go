package result

import "testing"

func TestTheFirstExitCodeThatAppliesWins(t *testing.T) {
	of := func(outcomes ...Outcome) (scenarios []Scenario) {
		for _, outcome := range outcomes {
			scenarios = append(scenarios, Scenario{Result: outcome})
		}
		return scenarios
	}
	left := []string{"a VM"}
	for name, c := range map[string]struct {
		run  Run
		want int
	}{
		"passed, with a skip":      {Run{Scenarios: of(Passed, Skipped)}, 0},
		"nothing selected":         {Run{}, 11},
		"everything skipped":       {Run{Scenarios: of(Skipped)}, 11},
		"a named scenario skipped": {Run{Scenarios: append(of(Passed), Scenario{Result: Skipped, Required: true})}, 11},
		"inconclusive":             {Run{Scenarios: of(Passed, Inconclusive)}, 11},
		"leftovers":                {Run{Scenarios: of(Inconclusive), Leftovers: left}, 12},
		"a regression":             {Run{Scenarios: of(Inconclusive, Failed), Leftovers: left}, 10},
		"interrupted":              {Run{Scenarios: of(Failed, Interrupted), Leftovers: left}, 130},
		"interrupted in cleanup":   {Run{Scenarios: of(Passed), Verdict: Interrupted}, 130},
	} {
		if c.run.Decide(); c.run.ExitCode() != c.want || (c.run.Verdict == Passed) != (c.want == 0) {
			t.Errorf("%s: verdict %s, exit code %d, want %d", name, c.run.Verdict, c.run.ExitCode(), c.want)
		}
	}
}

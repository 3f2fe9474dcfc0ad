package prove

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
)

var proof = fault.Proof{Platform: "aws", Scenario: "s", Stage: "boot", Victim: fault.Newcomer}

var caught = Outcome{
	Exit: 10, Stage: "boot", Node: "new",
	victims:   map[fault.Victim][]string{fault.Newcomer: {"new"}},
	accepted:  map[string][]string{"": {"boot"}, "1": {"boot"}, "2": {"ready"}, "4": {"boot"}},
	resembles: []string{"1"},
}

func TestVerdicts(t *testing.T) {
	victims := caught.victims
	for want, outcomes := range map[string]struct{ healthy, faulty Outcome }{
		"":                                {Outcome{}, caught},
		"without the fault it exited 10":  {caught, caught},
		"without the fault: no lab":       {Outcome{Error: "no lab"}, caught},
		"it passed with the fault":        {Outcome{}, Outcome{}},
		"verify would not accept it":      {Outcome{}, Outcome{Exit: 10, Stage: "boot", Node: "new", victims: victims}},
		"with the fault it exited 11":     {Outcome{}, Outcome{Exit: 11, Stage: "boot", Node: "new", victims: victims}},
		`it failed at "ready"`:            {Outcome{}, Outcome{Exit: 10, Stage: "ready", Node: "new", victims: victims}},
		`its likely cause is "x", not ""`: {Outcome{}, Outcome{Exit: 10, Stage: "boot", Node: "new", LikelyCause: "x", victims: victims}},
		`it blamed "old"`:                 {Outcome{}, Outcome{Exit: 10, Stage: "boot", Node: "old", victims: victims}},
	} {
		result := Run(t.Context(), []fault.Fault{{Name: "f", Proofs: []fault.Proof{proof}}}, 1, 2, func(context.Context, Series) []Outcome {
			return []Outcome{outcomes.faulty, outcomes.healthy}
		})[0]
		if result.Holds != (want == "") || !strings.HasPrefix(result.Reason, want) {
			t.Errorf("got holds = %t because %q, want %q", result.Holds, result.Reason, want)
		}
	}
}

func TestFaultsAreAlikeOnlyInAllOfTheirDiagnosis(t *testing.T) {
	result := func(name, message, likely string) Result {
		return Result{Fault: name, Holds: true, Faulty: Outcome{Message: message, LikelyCause: likely}}
	}
	results := []Result{result("a", "m", ""), result("b", "m", ""), result("c", "m", "x"), result("d", "n", ""), result("d", "n", "")}
	if alike := Alike(results); !slices.Equal(alike, []string{"a", "b"}) {
		t.Errorf("got %v", alike)
	}
}

func TestOneBadRoundSpoilsAProof(t *testing.T) {
	faults := []fault.Fault{{Name: "f", Proofs: []fault.Proof{proof}}, {Name: "g", Proofs: []fault.Proof{proof}}}
	results := Run(t.Context(), faults, 3, 2, func(_ context.Context, series Series) []Outcome {
		if want := []string{"f", "g", "", "f", "g", "", "f", "g", ""}; !slices.Equal(series.Faults, want) {
			t.Errorf("the series is %q, want %q", series.Faults, want)
		}
		return []Outcome{caught, caught, {}, caught, {}, {}, caught, caught, {}}
	})
	if f, g := results[0], results[1]; !f.Holds || f.Rounds != 3 || g.Holds || g.Rounds != 1 {
		t.Errorf("f holds = %t after %d rounds, and g holds = %t after %d", f.Holds, f.Rounds, g.Holds, g.Rounds)
	}
}

func TestABugMustBeDeclaredAtItsStage(t *testing.T) {
	for bug, holds := range map[string]bool{"1": true, "owner/repository#1": true, "2": false, "3": false, "4": false} {
		faults := []fault.Fault{{Name: "f", Bugs: []string{bug}, Proofs: []fault.Proof{proof}}}
		result := Run(t.Context(), faults, 1, 1, func(context.Context, Series) []Outcome {
			return []Outcome{caught, {}}
		})[0]
		if result.Holds != holds {
			t.Errorf("for bug %s holds = %t: %s", bug, result.Holds, result.Reason)
		}
	}
}

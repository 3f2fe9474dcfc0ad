package prove

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
)

var proof = fault.Proof{Platform: "aws", Scenario: "s", Stage: "boot", Victim: fault.Newcomer}

func TestVerdicts(t *testing.T) {
	victims := map[fault.Victim][]string{fault.Newcomer: {"new"}}
	caught := Outcome{Exit: 10, Stage: "boot", Node: "new", victims: victims}
	for want, outcomes := range map[string]struct{ healthy, faulty Outcome }{
		"":                               {Outcome{}, caught},
		"without the fault it exited 10": {caught, caught},
		"without the fault: no lab":      {Outcome{Error: "no lab"}, caught},
		"it passed with the fault":       {Outcome{}, Outcome{}},
		"with the fault it exited 11":    {Outcome{}, Outcome{Exit: 11, Stage: "boot", Node: "new", victims: victims}},
		`it failed at "ready"`:           {Outcome{}, Outcome{Exit: 10, Stage: "ready", Node: "new", victims: victims}},
		`it blamed "old"`:                {Outcome{}, Outcome{Exit: 10, Stage: "boot", Node: "old", victims: victims}},
	} {
		result := Run(t.Context(), []fault.Fault{{Name: "f", Proofs: []fault.Proof{proof}}}, 2, func(_ context.Context, trial Trial) Outcome {
			if trial.Fault == "" {
				return outcomes.healthy
			}
			return outcomes.faulty
		})[0]
		if result.Holds != (want == "") || !strings.HasPrefix(result.Reason, want) {
			t.Errorf("got holds = %t because %q, want %q", result.Holds, result.Reason, want)
		}
	}
}

func TestProofsShareTheHealthyTrial(t *testing.T) {
	var trials atomic.Int32
	faults := []fault.Fault{{Name: "f", Proofs: []fault.Proof{proof}}, {Name: "g", Proofs: []fault.Proof{proof}}}
	results := Run(t.Context(), faults, 2, func(context.Context, Trial) Outcome { trials.Add(1); return Outcome{} })
	if len(results) != 2 || trials.Load() != 3 {
		t.Errorf("%d results from %d trials, want 2 from 3", len(results), trials.Load())
	}
}

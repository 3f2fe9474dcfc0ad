package result_test

import (
	"testing"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

func TestABugIsComparedByStageCauseAndLikelyCause(t *testing.T) {
	both, causeOnly := []result.Signature{{Cause: "never approved", LikelyCause: "letter case"}}, []result.Signature{{Cause: "denied"}}
	for _, test := range []struct {
		signatures    []result.Signature
		at            stage.Stage
		cause, likely string
		want          result.Likeness
	}{
		{both, stage.ClientCSR, "it was never approved", "another letter case", result.Resembles},
		{both, stage.ServingCSR, "it was never approved", "another letter case", result.Differs},
		{both, stage.ClientCSR, "it was never approved", "a key usage", result.Differs},
		{both, stage.ClientCSR, "it was denied", "", result.Differs},
		{both, stage.ClientCSR, "it was never approved", "", result.Undecided},
		{append(both, causeOnly...), stage.ClientCSR, "it was denied", "", result.Resembles},
		{causeOnly, stage.ClientCSR, "it was denied", "a key usage", result.Undecided},
		{nil, stage.ClientCSR, "anything", "", result.Resembles},
	} {
		bug := result.Bug{FailsAt: []stage.Stage{stage.ClientCSR}, Signatures: test.signatures}
		if got := bug.Compare(result.Scenario{Stage: test.at, Cause: test.cause, LikelyCause: test.likely}); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

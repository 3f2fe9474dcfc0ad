package conclusion_test

import (
	"testing"

	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

func TestABugIsComparedByStageCauseAndLikelyCause(t *testing.T) {
	both, causeOnly := []result.Signature{{Cause: "never approved", LikelyCause: "letter case"}}, []result.Signature{{Cause: "denied"}}
	for _, test := range []struct {
		signatures    []result.Signature
		at            stage.Stage
		cause, likely string
		want          conclusion.Likeness
	}{
		{both, stage.ClientCSR, "it was never approved", "another letter case", conclusion.Resembles},
		{both, stage.ServingCSR, "it was never approved", "another letter case", conclusion.Differs},
		{both, stage.ClientCSR, "it was never approved", "a key usage", conclusion.Differs},
		{both, stage.ClientCSR, "it was denied", "", conclusion.Differs},
		{both, stage.ClientCSR, "it was never approved", "", conclusion.Undecided},
		{append(both, causeOnly...), stage.ClientCSR, "it was denied", "", conclusion.Resembles},
		{causeOnly, stage.ClientCSR, "it was denied", "a key usage", conclusion.Undecided},
		{nil, stage.ClientCSR, "anything", "", conclusion.Resembles},
	} {
		bug := result.Bug{FailsAt: []stage.Stage{stage.ClientCSR}, Signatures: test.signatures}
		if got := conclusion.Compare(bug, result.Scenario{Stage: test.at, Cause: test.cause, LikelyCause: test.likely}); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

func TestABugIsComparedByCodesWhateverTheWording(t *testing.T) {
	bug := result.Bug{FailsAt: []stage.Stage{stage.Boot, stage.ClientCSR, stage.Ready}, Signatures: []result.Signature{
		{Stage: stage.ClientCSR, Code: "not-approved", LikelyCode: "letter-case"},
		{Stage: stage.Boot},
	}}
	for _, test := range []struct {
		at           stage.Stage
		code, likely string
		want         conclusion.Likeness
	}{
		{stage.ClientCSR, "not-approved", "letter-case", conclusion.Resembles},
		{stage.ClientCSR, "not-approved", "", conclusion.Undecided},
		{stage.ClientCSR, "not-approved", "key-usage", conclusion.Differs},
		{stage.ClientCSR, "refused", "letter-case", conclusion.Differs},
		{stage.ClientCSR, "", "letter-case", conclusion.Differs},
		{stage.Ready, "not-approved", "letter-case", conclusion.Differs},
		{stage.Boot, "anything", "at-all", conclusion.Resembles},
	} {
		failure := result.Scenario{Stage: test.at, Code: test.code, Cause: "any words", LikelyCode: test.likely}
		if test.likely != "" {
			failure.LikelyCause = "any words"
		}
		if got := conclusion.Compare(bug, failure); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}

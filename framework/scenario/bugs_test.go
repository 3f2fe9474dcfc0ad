package scenario_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

func TestABugMayBeInEitherListOrInBoth(t *testing.T) {
	everywhere := []stage.Stage{stage.Boot, stage.Ready}
	bySentence, atReady := []result.Signature{{Cause: "is off"}}, []result.Signature{{Stage: stage.Ready, Code: "fan-off"}}
	s := scenario.Scenario{
		Bugs:          []string{"3", "2"},
		BugSignatures: map[string][]result.Signature{"2": bySentence, "1": atReady},
		FailsAt:       everywhere,
	}
	g := NewWithT(t)
	g.Expect(s.AllBugs()).To(Equal([]result.Bug{
		{ID: "3", FailsAt: everywhere},
		{ID: "2", FailsAt: everywhere, Signatures: bySentence},
		{ID: "1", FailsAt: []stage.Stage{stage.Ready}, Signatures: atReady},
	}))
	g.Expect(s.Labels()).To(ContainElements("bug:1", "bug:2", "bug:3"))
}

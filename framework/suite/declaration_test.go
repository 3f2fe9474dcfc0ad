package suite_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/suite"
)

func TestAWronglyDeclaredSuiteIsRefused(t *testing.T) {
	type declared = scenario.Scenario
	for says, spoil := range map[string]func(*suite.Suite, *declared){
		"another scenario has that ID": func(s *suite.Suite, first *declared) { s.Scenarios = append(s.Scenarios, *first) },
		"lower-case words":             func(_ *suite.Suite, first *declared) { first.ID = "../etc" },
		`unknown stage "gpu"`:          func(_ *suite.Suite, first *declared) { first.FailsAt = []stage.Stage{"gpu"} },
		"FailsAt names no stage":       func(_ *suite.Suite, first *declared) { first.FailsAt = nil },
		"which FailsAt lacks": func(_ *suite.Suite, first *declared) {
			first.BugSignatures = map[string][]result.Signature{"1": {{Stage: stage.Drain}}}
		},
		"cannot be harmless":          func(_ *suite.Suite, first *declared) { first.Workers = scenario.AddsOne(scenario.NewMachine) },
		"must declare SharesOne":      func(_ *suite.Suite, first *declared) { first.Workers = scenario.SpendsOne(scenario.SpareWorker) },
		`it waives "typo"`:            func(_ *suite.Suite, first *declared) { first.Waives = []string{"typo"} },
		"two invariants are named":    func(s *suite.Suite, _ *declared) { s.Invariants = []check.Invariant{check.NotRemoved} },
		"another stage has that name": func(s *suite.Suite, _ *declared) { s.Stages = check.Definitions()[:1] },
		"it has no Timeout":           func(s *suite.Suite, _ *declared) { s.Stages = []check.Definition{{Check: labelled.Check}} },
	} {
		s := suite.Suite{Scenarios: []declared{scenarioCase{id: "sound"}.scenario()}}
		spoil(&s, &s.Scenarios[0])
		var out strings.Builder
		g := NewWithT(t)
		g.Expect(s.Main(t.Context(), []string{"list"}, nil, &out, &out)).To(Equal(result.ExitUsage), says)
		g.Expect(out.String()).To(ContainSubstring(says))
	}
}

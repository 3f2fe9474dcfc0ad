package catalogue

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/scenario"
)

func TestAFilterMayNameOnlyKnownLabels(t *testing.T) {
	scenarios := []scenario.Scenario{
		{ID: "node-reboot", Impact: scenario.DisruptsNode, Bugs: []string{"OCPBUGS-1"}},
		{ID: "node-reregister", Impact: scenario.DisruptsNode, Tags: []string{"storage"}},
	}
	for _, filter := range []string{
		"", "core", "!on-request", "STORAGE, bug:ocpbugs-1", "( disruptive && !id:node-reboot ) || /^id:.*(reboot|other)/",
		"id: containsAny {node-reboot, node-reregister} && bug: isEmpty", "!(id: consistsOf node-reboot)",
	} {
		_, err := ParseLabelFilter(filter, scenarios)
		NewWithT(t).Expect(err).To(Succeed(), filter)
	}
	for filter, want := range map[string]string{
		"cor":                        `unknown label "cor": did you mean core?`,
		"core && !id:node-reregistr": "did you mean id:node-reregister?",
		"!node-reboot":               "did you mean id:node-reboot?",
		"core storage":               `unknown label "core storage"`,
		"!/rebot/":                   "no label matches /rebot/",
		"bugs: isEmpty":              "did you mean bug:?",
		"((":                         "not a label expression",

		"!(id: containsAny {node-reboot, node-register})": "did you mean id:node-reregister?",
	} {
		_, err := ParseLabelFilter(filter, scenarios)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), filter)
	}
}

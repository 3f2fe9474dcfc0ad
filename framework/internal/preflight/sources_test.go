package preflight

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/scenario"
)

func TestAPlanNamesTheHealthChecksThatWouldBePaused(t *testing.T) {
	ofOneSet, ofAll := clustertest.HealthCheck("one-set"), clustertest.HealthCheck("all")
	ofAll.Spec.Selector = metav1.LabelSelector{}
	client := clustertest.New(t, append(clustertest.Healthy(3), ofOneSet, ofAll)...).Client(nil)
	for name, c := range map[string]struct {
		from scenario.Source
		node string
		says string
	}{
		"a disposable Machine": {from: scenario.DisposableMachine, says: "pauses MachineHealthCheck all,"},
		"a spare worker":       {from: scenario.SpareWorker, says: "pauses MachineHealthCheck all,"},
		"a borrowed worker": {
			from: scenario.SpareWorker, node: statetest.NodeName(1), says: "pauses MachineHealthCheck all and MachineHealthCheck one-set,",
		},
	} {
		t.Run(name, func(t *testing.T) {
			asking := candidate{client, scenario.Scenario{Workers: scenario.SharesOne(c.from)}, Request{Node: c.node}}
			supply, err := asking.checkSource(t.Context())
			NewWithT(t).Expect(supply.what, err).To(ContainSubstring(c.says))
		})
	}
}

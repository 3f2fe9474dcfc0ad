package change_test

import (
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/statetest"
)

var dedicated = corev1.Taint{Key: "dedicated", Value: "shop", Effect: corev1.TaintEffectNoSchedule}

// borrow records worker 1 with what an administrator had set on it.
func (w *world) borrow() {
	w.t.Helper()
	w.record(ledger.Entry{Scenario: scenario, Worker: &ledger.Worker{
		Name: statetest.NodeName(1), Taints: []corev1.Taint{dedicated},
		Labels: map[string]string{"team": "shop"}, Annotations: map[string]string{"example.com/rack": "4"},
	}})
}

// register replaces worker 1's Node with a new one, as its kubelet does once the Node was deleted.
func (w *world) register(change func(*corev1.Node)) *corev1.Node {
	node := clustertest.Fresh(statetest.Node(1))
	change(node)
	w.Remove(node)
	w.Add(node)
	return node
}

// pause records a health check, which is paused with that value.
func (w *world) pause(value string) *machinev1.MachineHealthCheck {
	w.t.Helper()
	check := clustertest.HealthCheck("check")
	check.Annotations = map[string]string{facts.HealthCheckPaused: value, "example.com/owner": "ops"}
	w.record(ledger.Entry{Scenario: scenario, HealthCheck: &ledger.HealthCheck{Name: check.Name}})
	w.Add(check)
	return check
}

func TestARecreatedNodeGetsBackWhatItHad(t *testing.T) {
	w := newWorld(t)
	w.borrow()
	node := w.register(func(*corev1.Node) {})
	// Many controllers write a young Node.
	interfere := sync.OnceFunc(func() { clustertest.Edit(w.Server, node, func(n *corev1.Node) { n.Labels["zone"] = "a" }) })
	w.Before("(update|patch) nodes", func(clustertest.Request) { interfere() })
	w.cleansUp()

	node.Labels["team"], node.Labels["zone"], node.Annotations["example.com/rack"] = "shop", "a", "4"
	w.Expect(clustertest.Get(w.Server, node)).To(And(
		HaveField("Labels", node.Labels), HaveField("Annotations", node.Annotations), HaveField("Spec.Taints", ConsistOf(dedicated))))
}

func TestWhatWasSetOnARecreatedNodeSinceIsKept(t *testing.T) {
	w := newWorld(t)
	w.borrow()
	node := w.register(func(n *corev1.Node) {
		n.Labels["team"], n.Annotations["example.com/rack"] = "bank", "5"
		n.Spec.Taints = []corev1.Taint{{Key: dedicated.Key, Value: "bank", Effect: dedicated.Effect}}
	})
	w.cleansUp()
	w.Expect(clustertest.Get(w.Server, node)).To(And(
		HaveField("Labels", node.Labels), HaveField("Annotations", node.Annotations), HaveField("Spec.Taints", node.Spec.Taints)))
}

func TestAHealthCheckResumesOnlyOnceTheWorkerIsRestored(t *testing.T) {
	w := newWorld(t)
	w.borrow()
	check := w.pause(w.run.Ledger.Name())
	node := w.register(func(*corev1.Node) {})
	w.Expect(w.cleansUp()).To(HaveExactElements(HaveSuffix(" nodes "+node.Name), "patch machinehealthchecks check"))
	w.Expect(clustertest.Get(w.Server, check).Annotations).To(Equal(map[string]string{"example.com/owner": "ops"}))
}

func TestAHealthCheckThatSomebodyElsePausedStaysPaused(t *testing.T) {
	for _, value := range []string{"", ledger.NameOf("other")} {
		w := newWorld(t)
		w.pause(value)
		w.Expect(w.cleansUp()).To(BeEmpty())
	}
}

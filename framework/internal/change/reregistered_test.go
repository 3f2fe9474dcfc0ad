package change_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

const scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

func (w *world) worker() *corev1.Node { return clustertest.Get(w.Server, statetest.Node(1)) }

// borrowAndDrain takes worker 1 as a scenario does, once an administrator has edited it.
func (w *world) borrowAndDrain(edit func(*corev1.Node)) ledger.Entry {
	w.t.Helper()
	clustertest.Edit(w.Server, statetest.Node(1), edit)
	entry, err := w.run.Borrow(w.t.Context(), scenario, statetest.Node(1))
	w.Expect(err).To(Succeed())
	w.Expect(w.run.Drain(w.t.Context(), statetest.Node(1))).To(Succeed())
	return entry
}

func dedicate(node *corev1.Node) {
	node.Spec.Taints, node.Labels["team"] = []corev1.Taint{dedicated}, "shop"
}

func TestABorrowedWorkerIsKeptFromTheAutoscalerWhileItIsCordoned(t *testing.T) {
	for _, theirs := range []string{"", "false", "true"} {
		for name, reregisters := range map[string]bool{"the same Node": false, "a new Node": true} {
			t.Run(name+" that had "+theirs, func(t *testing.T) {
				w := newWorld(t)
				w.After("patch nodes", func(clustertest.Request) {
					if now := w.worker(); now.Spec.Unschedulable && now.Annotations[scaleDownDisabled] != "true" {
						t.Error("the worker is cordoned, and the autoscaler may take it")
					}
				})
				entry := w.borrowAndDrain(func(node *corev1.Node) {
					if theirs != "" {
						node.Annotations[scaleDownDisabled] = theirs
					}
				})
				if reregisters {
					w.register(func(*corev1.Node) {})
					w.Expect(w.run.ProtectOnReturn(t.Context(), entry)).To(Succeed())
				}
				w.Expect(w.worker().Annotations).To(HaveKeyWithValue(scaleDownDisabled, "true"))
				w.cleansUp()
				w.Expect(w.worker().Annotations[scaleDownDisabled]).To(Equal(theirs))
			})
		}
	}
}

// arrivals puts pods on worker 1, of which only the payments pod tolerates its taint.
func (w *world) arrivals() {
	w.Add(
		clustertest.Pod("shop", "untrusted", node),
		pod("agent", func(p *corev1.Pod) { p.OwnerReferences[0].Kind = "DaemonSet" }),
		pod("payments", func(p *corev1.Pod) {
			p.Spec.Tolerations = []corev1.Toleration{{Key: dedicated.Key, Operator: corev1.TolerationOpExists}}
		}),
	)
}

func TestANewNodeHasItsTaintsAndLabelsAtOnce(t *testing.T) {
	const role = state.RolePrefix + "worker"
	w := newWorld(t)
	entry := w.borrowAndDrain(dedicate)
	w.register(func(node *corev1.Node) { delete(node.Labels, role) })
	w.arrivals()
	w.Expect(w.run.ProtectOnReturn(t.Context(), entry)).To(Succeed())
	w.Expect(w.worker()).To(And(HaveField("Spec.Taints", ConsistOf(dedicated)), HaveField("Labels", HaveKeyWithValue("team", "shop"))))
	w.Expect(w.worker().Labels).NotTo(HaveKey(role), "that the kubelet sets it is under test")
	w.Expect(w.Names("pods")).To(ConsistOf("payments"))
}

func TestCleanupEvictsWhatCameWhileAKilledRunsNodeLackedItsTaints(t *testing.T) {
	w := newWorld(t)
	w.borrowAndDrain(dedicate)
	w.register(func(*corev1.Node) {})
	w.arrivals()
	data := pod("metrics", withData)
	w.Add(data)
	w.Expect(w.cleanup()).To(MatchError(ContainSubstring("shop/metrics")))
	w.Expect(w.worker().Spec.Taints).To(ConsistOf(dedicated))
	w.Expect(w.Names("pods")).To(ContainElement("metrics"))

	w.Remove(data)
	w.cleansUp()
	w.Expect(w.Names("pods")).To(ConsistOf("payments"))
}

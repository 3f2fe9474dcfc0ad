package change_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
)

var node = statetest.NodeName(1)

// round makes one round of evictions on node, and returns a line for each pod that is still there.
func round(t *testing.T, server *clustertest.Server) []string {
	t.Helper()
	kube := server.Connect().Kube
	movable, err := change.MovablePods(t.Context(), kube, node)
	NewWithT(t).Expect(err).To(Succeed())
	return change.Evict(t.Context(), kube, movable)
}

func pod(name string, change func(*corev1.Pod)) *corev1.Pod {
	made := clustertest.Pod("shop", name, node)
	change(made)
	return made
}

func TestOnlyPodsThatCanMoveAreEvictedAndNoneIsDeleted(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t,
		clustertest.Pod("shop", "web", node),
		clustertest.Pod("shop", "elsewhere", statetest.NodeName(2)),
		pod("bare", func(p *corev1.Pod) { p.OwnerReferences = nil }),
		pod("pending", func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending }),
		pod("daemon", func(p *corev1.Pod) { p.OwnerReferences[0].Kind = "DaemonSet" }),
		pod("mirror", func(p *corev1.Pod) {
			p.Annotations, p.OwnerReferences[0].Kind = map[string]string{corev1.MirrorPodAnnotationKey: "hash"}, "Node"
		}),
		pod("succeeded", func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }),
		pod("failed", func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }),
	)
	g.Expect(round(t, server)).To(HaveLen(3), "a pod counts until it is seen gone")
	g.Expect(round(t, server)).To(BeEmpty())
	g.Expect(server.Writes()).To(ConsistOf("create pods/eviction bare", "create pods/eviction pending", "create pods/eviction web"))
	g.Expect(server.Names("pods")).To(ConsistOf("elsewhere", "daemon", "mirror", "succeeded", "failed"))
}

func TestABudgetsRefusalIsReportedAndObeyed(t *testing.T) {
	protected := clustertest.Pod("shop", "db", node)
	g, server := NewWithT(t), clustertest.New(t, protected, clustertest.Pod("shop", "web", node))
	allow := server.Protect(protected, "db-budget")
	round(t, server)
	g.Expect(round(t, server)).To(ConsistOf(And(ContainSubstring("shop/db"), ContainSubstring("disruption budget"))))
	g.Expect(server.Writes()).To(Equal([]string{"create pods/eviction web"}))

	allow()
	round(t, server)
	g.Expect(server.Names("pods")).To(BeEmpty())
}

func TestATerminatingPodIsAwaitedAndNotEvictedAgain(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t, pod("slow", func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Now()) }))
	g.Expect(round(t, server)).To(ConsistOf(And(ContainSubstring("shop/slow"), ContainSubstring("terminating"))))
	g.Expect(server.Writes()).To(BeEmpty())
}

// A StatefulSet gives the replacement the same name.
func TestAPodsReplacementOnAnotherNodeIsNotEvicted(t *testing.T) {
	old := clustertest.Pod("shop", "db-0", node)
	g, server := NewWithT(t), clustertest.New(t, old)
	server.Before("create pods/eviction", func(clustertest.Request) {
		server.Remove(old)
		server.Add(clustertest.Pod("shop", "db-0", statetest.NodeName(2)))
	})
	round(t, server)
	g.Expect(clustertest.Get(server, old)).To(HaveField("Spec.NodeName", statetest.NodeName(2)))
}

func TestPodsThatCannotBeListedAreNotTakenForNone(t *testing.T) {
	g, server := NewWithT(t), clustertest.New(t)
	server.Refuse("list pods")
	g.Expect(change.MovablePods(t.Context(), server.Connect().Kube, node)).Error().To(MatchError(ContainSubstring(clustertest.Refused)))
}

func TestACordonChangesNothingElse(t *testing.T) {
	want := statetest.Node(1)
	g, server := NewWithT(t), clustertest.New(t, want, statetest.Node(2))
	g.Expect(change.Cordon(t.Context(), server.Connect().Kube, node)).To(Succeed())
	want.Spec.Unschedulable = true
	g.Expect(clustertest.Get(server, want)).To(And(HaveField("Spec", want.Spec), HaveField("Labels", want.Labels)))
	g.Expect(server.Writes()).To(HaveExactElements(HaveSuffix(" nodes " + node)))
}

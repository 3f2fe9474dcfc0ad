package change_test

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func TestABorrowedNodeWithAFinalizerIsNeverDeleted(t *testing.T) {
	pin := func(node *corev1.Node) { node.Finalizers = []string{"topolvm.io/node"} }
	for name, arrange := range map[string]func(*clustertest.Server){
		"added after it was chosen": func(server *clustertest.Server) { clustertest.Edit(server, statetest.Node(1), pin) },
		"added between the last look and the deletion": func(server *clustertest.Server) {
			once := sync.OnceFunc(func() { clustertest.Edit(server, statetest.Node(1), pin) })
			server.Before("delete nodes", func(clustertest.Request) { once() })
		},
	} {
		t.Run(name, func(t *testing.T) {
			g, server, client := open(t)
			entry, err := client.Borrow(t.Context(), scenario, statetest.Node(1))
			g.Expect(err).To(Succeed())
			g.Expect(client.Drain(t.Context(), statetest.Node(1))).To(Succeed())
			arrange(server)
			g.Expect(client.DeleteBorrowedNode(t.Context(), entry)).To(MatchError(ContainSubstring("topolvm.io/node")))
			g.Expect(clustertest.Get(server, statetest.Node(1)).DeletionTimestamp).To(BeNil())
		})
	}
}

func TestABorrowedNodeIsDeletedOnlyWhileDrainedAndOnceThatIsWrittenDown(t *testing.T) {
	g, server, client := open(t)
	entry, err := client.Borrow(t.Context(), scenario, statetest.Node(1))
	g.Expect(err).To(Succeed())
	g.Expect(client.DeleteBorrowedNode(t.Context(), entry)).To(MatchError(ContainSubstring("lifted the borrowed worker's cordon")))
	g.Expect(client.Drain(t.Context(), statetest.Node(1))).To(Succeed())
	var atTheTime []ledger.Entry
	server.Before("delete nodes", func(clustertest.Request) { atTheTime = server.Entries() })
	g.Expect(client.DeleteBorrowedNode(t.Context(), entry)).To(Succeed())
	g.Expect(atTheTime).To(HaveExactElements(HaveField("Patch.Object.Resource", "nodes"), HaveField("Worker.NodeDeleted", true)))
	g.Expect(server.Names("nodes")).NotTo(ContainElement(statetest.NodeName(1)))
}

func TestEveryAnnotationOfAnAdministratorsIsSaved(t *testing.T) {
	g, server, client := open(t)
	theirs := map[string]string{
		"cluster-autoscaler.kubernetes.io/scale-down-disabled": "kubectl-annotate",
		"openshift.io/description":                             "",
		"example.com/rack":                                     "some-operator",
		"k8s.ovn.org/set-by-hand":                              "Mozilla",
	}
	controllers := map[string]string{
		"k8s.ovn.org/node-subnets":        statetest.NodeName(1),
		"csi.volume.kubernetes.io/nodeid": "kubelet",
		state.DesiredConfig:               "kubectl-patch",
	}
	clustertest.Edit(server, statetest.Node(1), func(node *corev1.Node) {
		for _, writers := range []map[string]string{theirs, controllers} {
			for key, writer := range writers {
				node.Annotations[key] = "true"
				statetest.Wrote(node, writer, "f:metadata", "f:annotations", "f:"+key)
			}
		}
	})
	entry, err := client.Borrow(t.Context(), scenario, statetest.Node(1))
	g.Expect(err).To(Succeed())
	g.Expect(slices.Collect(maps.Keys(entry.Worker.Annotations))).To(ConsistOf(slices.Collect(maps.Keys(theirs))))
}

func nodeHealthCheck(name, role string, requests ...any) *unstructured.Unstructured {
	check := clustertest.Untyped("remediation.medik8s.io/v1alpha1", "NodeHealthCheck", "", name)
	check.Object["spec"] = map[string]any{
		"selector": map[string]any{"matchLabels": map[string]any{state.RolePrefix + role: ""}}, "pauseRequests": requests,
	}
	return check
}

func TestOnlyTheNodeHealthChecksThatCoverAWorkerArePaused(t *testing.T) {
	workers, masters := nodeHealthCheck("workers", "worker", "an upgrade"), nodeHealthCheck("masters", "master")
	g, server, client := open(t, workers, masters)
	requests := func() []string {
		all, _, _ := unstructured.NestedStringSlice(clustertest.Get(server, workers).Object, "spec", "pauseRequests")
		return all
	}
	for range 2 {
		g.Expect(client.PauseNodeHealthChecks(t.Context(), scenario, statetest.Node(1))).To(Succeed())
	}
	g.Expect(server.Changes()).To(ConsistOf("patch nodehealthchecks workers"))
	g.Expect(ledger.Describe(server.Entries())).To(ConsistOf("paused NodeHealthCheck workers"))
	g.Expect(requests()).To(ConsistOf("an upgrade", client.Ledger.Name()))

	g.Expect(client.Undo(t.Context(), server.Entries()[0])).To(Succeed())
	g.Expect(requests()).To(ConsistOf("an upgrade"))
}

func TestOnlyTheNodesThatTheRunAddsAreTainted(t *testing.T) {
	g, server, client := open(t)
	client.RepelWorkloads(t.Context(), func(err error) { t.Error(err) })
	g.Expect(provision(t.Context(), client)).Error().To(Succeed())
	// A Machine of the run's has lost its instance, and a stranger's host has been given that address.
	failed := statetest.Machine(9)
	failed.Labels, failed.Spec.ProviderID = map[string]string{state.MarkLabel: client.Ledger.Mark()}, new("aws:///zone-a/i-terminated")
	server.Add(failed)
	server.CatchUp(client)
	byHand := clustertest.Fresh(statetest.Node(7))
	strangers := clustertest.Fresh(statetest.Node(8))
	successor := clustertest.Fresh(statetest.Node(9))
	byHand.Annotations, successor.Annotations = nil, nil
	server.Add(strangers, successor)
	server.CatchUp(client)
	server.Add(byHand)

	g.Eventually(func() []corev1.Taint { return clustertest.Get(server, byHand).Spec.Taints }).WithTimeout(10 * time.Second).
		Should(ConsistOf(change.RunTaint(client.Ledger.Mark())))
	g.Expect(change.RunTaint("").Effect).To(Equal(corev1.TaintEffectNoSchedule))
	g.Expect(server.Changes()).To(ConsistOf("provision hosts "+byHand.Name, "patch nodes "+byHand.Name))
}

func TestOneErrorOfTheProviderDoesNotSwitchItOff(t *testing.T) {
	g, server, client := open(t)
	client.Timeouts[stage.Removed] = 40 * time.Millisecond
	stop := server.Refuse("get access")
	g.Expect(client.Provider(t.Context())).Error().To(HaveOccurred())
	g.Expect(client.ProviderForLeaks(t.Context())).Error().To(HaveOccurred())
	stop()
	g.Expect(client.ProviderForLeaks(t.Context())).NotTo(BeNil())
	g.Expect(client.Provider(t.Context())).NotTo(BeNil())
}

func TestADeletedNamespaceIsReportedOnceAndReplaced(t *testing.T) {
	g, server, client := open(t)
	first, err := client.Pods(t.Context())
	g.Expect(err).To(Succeed())
	g.Expect(client.LostNamespace(t.Context())).To(BeEmpty())
	server.Remove(clustertest.Untyped("v1", "Namespace", "", first.Namespace))
	g.Expect(client.LostNamespace(t.Context())).To(Equal(first.Namespace))
	g.Expect(client.LostNamespace(t.Context())).To(BeEmpty())
	g.Expect(client.Pods(t.Context())).To(HaveField("Namespace", Not(Equal(first.Namespace))))
}

// A Node that registers again is Ready at once, while the controllers that set it up are still writing it.
func TestTheTaintDoesNotWaitForOtherWriters(t *testing.T) {
	g, server, client := open(t)
	node := clustertest.Fresh(statetest.Node(7))
	node.Name = client.Ledger.Name() + "-vm"
	node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}}
	var writes atomic.Int64
	server.Before("patch nodes", func(clustertest.Request) {
		if !facts.HasTaint(clustertest.Get(server, node), state.MarkLabel) {
			clustertest.Edit(server, node, func(n *corev1.Node) { n.Annotations["writes"] = fmt.Sprint(writes.Add(1)) })
		}
	})
	client.RepelWorkloads(t.Context(), func(err error) { t.Error(err) })
	server.Add(node)
	g.Eventually(func() map[string]string { return clustertest.Get(server, node).Labels }, "10s").Should(HaveKey(state.MarkLabel))
	g.Expect(clustertest.Get(server, node).Labels).To(And(
		HaveKey(corev1.LabelNodeExcludeBalancers), HaveKeyWithValue("remediation.medik8s.io/exclude-from-remediation", "true")))
	g.Expect(clustertest.Get(server, node).Spec.Taints).To(ContainElement(change.RunTaint(client.Ledger.Mark())))
	g.Expect(writes.Load()).To(BeEquivalentTo(1))
}

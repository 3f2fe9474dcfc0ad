package change_test

import (
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
)

func withData(pod *corev1.Pod) {
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
}

func TestADrainStopsAtAPodThatWouldLoseData(t *testing.T) {
	for name, arrives := range map[string]string{"just before the cordon": "patch nodes", "during the drain": "create pods/eviction"} {
		t.Run(name, func(t *testing.T) {
			g, server, client := open(t, clustertest.Pod("shop", "web", node))
			once := sync.OnceFunc(func() { server.Add(pod("metrics", withData)) })
			server.Before(arrives, func(clustertest.Request) { once() })
			g.Expect(client.Drain(t.Context(), statetest.Node(1))).
				To(MatchError(ContainSubstring("pod shop/metrics keeps data in the emptyDir data")))
			g.Expect(server.Names("pods")).To(ContainElement("metrics"))
		})
	}
}

func TestAPodWithDataIsNotClearedOffADisposableWorker(t *testing.T) {
	g, server, client := open(t, pod("metrics", withData), clustertest.Pod("shop", "web", node))
	g.Expect(client.EvictOthers(t.Context(), scenario, statetest.Node(1))).To(MatchError(ContainSubstring("shop/metrics")))
	g.Expect(server.Changes()).To(BeEmpty())
}

func TestABorrowedNodeIsNotDeletedOverADaemonSetsData(t *testing.T) {
	g, server, client := open(t, pod("buffer", func(p *corev1.Pod) { withData(p); p.OwnerReferences[0].Kind = "DaemonSet" }))
	entry, err := client.Borrow(t.Context(), scenario, statetest.Node(1))
	g.Expect(err).To(Succeed())
	g.Expect(client.Drain(t.Context(), statetest.Node(1))).To(Succeed())
	g.Expect(client.DeleteBorrowedNode(t.Context(), entry)).To(MatchError(ContainSubstring("shop/buffer")))
	g.Expect(server.Names("nodes")).To(ContainElement(node))
}

func TestAnAddedWorkerStaysWhileItHoldsSomebodysWork(t *testing.T) {
	for name, add := range map[string]func(*world){
		"from a clone": func(w *world) { w.join(w.clone(), 7) },
		"by hand":      func(w *world) { w.joinByHand(w.provision(statetest.NodeName(7))) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			add(w)
			job := clustertest.Pod("shop", "migrate", statetest.NodeName(7))
			probe := clustertest.Pod(w.run.Ledger.Name(), "probe", statetest.NodeName(7))
			job.OwnerReferences[0].Kind, probe.OwnerReferences = "Job", nil
			w.Add(job, probe)
			w.Expect(w.cleanup(func(client *change.Client) { client.Timeouts[stage.Removed] = 10 * briefly })).
				To(MatchError(HaveSuffix("is left running: pod shop/migrate is a running Job")))
			w.Expect(w.Changes()).To(BeEmpty())

			// The killed run's own pod has no controller either, and holds nothing up.
			clustertest.Edit(w.Server, job, func(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded })
			w.cleansUp()
			w.Expect(w.Names("nodes")).NotTo(ContainElement(statetest.NodeName(7)))
		})
	}
}

package probe_test

import (
	"context"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const namespace = "nodelife-probes"

func awaitWorkload(t *testing.T, server *clustertest.Server, node *corev1.Node) error {
	t.Helper()
	client := server.Client(nil)
	prober := probe.Prober{
		Timeline: client.Timeline,
		Space:    &pods.Space{Cluster: client.Cluster, Namespace: namespace, Image: client.Image},
	}
	target := state.Existing(node)
	_, err := client.Await(t.Context(), wait.Request{
		Target: target, Checks: check.Of(stage.Workload), Probes: []wait.Probe{prober.Workload(target)},
	})
	return err
}

func TestATaintThatComesWhileThePodIsBeingCreatedTakesANewPod(t *testing.T) {
	g, node := NewWithT(t), statetest.Node(1)
	server := clustertest.New(t, clustertest.Healthy(2)...)
	var creations atomic.Int32
	server.On("create pods", func(r clustertest.Request, serve func() error) error {
		if creations.Add(1) == 1 {
			clustertest.Edit(server, node, func(node *corev1.Node) {
				node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "example.com/gpu", Effect: corev1.TaintEffectNoSchedule})
			})
			<-t.Context().Done() // A slow API has yet to answer when the probe sees the taint.
			return nil
		}
		err := serve()
		clustertest.Edit(server, clustertest.Pod(namespace, r.Name, ""), func(pod *corev1.Pod) {
			g.Expect(pod.Spec.Tolerations).To(ContainElement(HaveField("Key", "example.com/gpu")))
			pod.Spec.NodeName, pod.Status.Phase = node.Name, corev1.PodRunning
		})
		return err
	})
	g.Expect(awaitWorkload(t, server, node)).To(Succeed())
	g.Expect(creations.Load()).To(BeEquivalentTo(2))
}

func TestAPodThatTheAPIRefusesEndsTheWaitWithoutBlamingTheNode(t *testing.T) {
	server := clustertest.New(t, clustertest.Healthy(2)...)
	server.Refuse("create pods")
	NewWithT(t).Expect(awaitWorkload(t, server, statetest.Node(1))).To(MatchError(And(
		HavePrefix("could not judge workload"), ContainSubstring("the pod cannot run"),
	)))
}

func TestAPodWhoseCreationWasCancelledIsNotUnrunnable(t *testing.T) {
	server := clustertest.New(t, clustertest.Healthy(2)...)
	space := &pods.Space{Cluster: server.Connect(), Namespace: namespace}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := space.Start(ctx, space.Ordinary("workload", statetest.Node(1), nil, pods.Idle), nil)
	NewWithT(t).Expect(err).To(And(MatchError(context.Canceled), Not(MatchError(pods.ErrUnrunnable))))
}

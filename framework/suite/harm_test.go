package suite_test

import (
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/result"
)

// addTenant puts somebody's pod on a node, whatever the node's taints. A ReplicaSet or a Job controls it.
func addTenant(cluster *live.Cluster, node, controller string) *corev1.Pod {
	pod := clustertest.Pod("shop", "tenant", node)
	pod.OwnerReferences[0].Kind = controller
	pod.Spec.Containers = []corev1.Container{{Name: "main", Command: []string{"sleep", "infinity"}}}
	cluster.Add(pod)
	return pod
}

func TestAKubeletsRestartEvictsNothing(t *testing.T) {
	t.Parallel()
	cluster := live.Start(t, live.Options{NoMachineAPI: true})
	pod := addTenant(cluster, live.NodeName(1), "ReplicaSet")
	expectPass(t, cluster, "kubelet-restart", "--node", live.NodeName(1))
	NewWithT(t).Expect(clustertest.Get(cluster.Server, pod)).To(HaveField("UID", pod.UID))
}

func TestAJobThatComesToTheWorkerUnderTestStopsTheScenario(t *testing.T) {
	t.Parallel()
	const borrowed, added = 1, 3
	for _, c := range []struct {
		scenario   string
		host, exit int
	}{
		{"node-reboot", borrowed, result.ExitInconclusive},
		{"kubelet-restart", borrowed, result.ExitInconclusive},
		{"node-reregister", borrowed, result.ExitInconclusive},
		{"node-reboot", added, result.ExitLeftovers},
		{"machine-replace", added, result.ExitLeftovers},
	} {
		t.Run(c.scenario+" on "+live.NodeName(c.host), func(t *testing.T) {
			t.Parallel()
			g, cluster, node := NewWithT(t), live.Start(t, live.Options{}), live.NodeName(c.host)
			args := []string{"run", c.scenario, "--timeout=removed=3s"}
			if c.host == borrowed {
				args = append(args, "--node", node)
			}
			// Holding off its health checks is the last step in handing a worker to the scenario, after its drain.
			handedOver := make(chan *corev1.Node, 1)
			arrive := sync.OnceFunc(func() {
				addTenant(cluster, node, "Job")
				handedOver <- cluster.Node(node)
			})
			cluster.Before("list machinehealthchecks", func(clustertest.Request) {
				if now := cluster.Node(node); now != nil && (c.host == added || now.Spec.Unschedulable) {
					arrive()
				}
			})
			run := newCommand(t, cluster, args...).run()

			var before *corev1.Node
			g.Expect(handedOver).To(Receive(&before))
			g.Expect(run.scenario(c.scenario)).To(And(
				HaveField("Result", result.Inconclusive), HaveField("Message", ContainSubstring("pod shop/tenant is a running Job"))))
			g.Expect(run.exit).To(Equal(c.exit))
			cluster.AwaitRest()
			g.Expect(cluster.Names("pods")).To(ContainElement("tenant"))
			g.Expect(cluster.Node(node)).
				To(And(HaveField("UID", before.UID), HaveField("Status.NodeInfo.BootID", before.Status.NodeInfo.BootID)))
		})
	}
}

func TestAWorkerThatHasJoinedIsNotScaledAwayUnderAJob(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	arrive := func() { addTenant(cluster, live.NodeName(3), "Job") }
	run := newCommand(t, cluster, "run", "machineset-scale", "--timeout=removed=3s").at("ok   registered", arrive).run()
	g.Expect(run.exit).To(Equal(result.ExitLeftovers))
	g.Expect(run.scenario("machineset-scale").Message).To(ContainSubstring("pod shop/tenant is a running Job"))
	g.Expect(cluster.Names("pods")).To(ContainElement("tenant"))
}

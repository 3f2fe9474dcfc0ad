package suite_test

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/state"
)

// TestTheTableOfClustersAgreesWithThePlan has the rows for which there is no lab.
func TestTheTableOfClustersAgreesWithThePlan(t *testing.T) {
	t.Parallel()
	topology := func(mode configv1.TopologyMode) func(*live.Cluster) {
		return func(cluster *live.Cluster) {
			infrastructure := &configv1.Infrastructure{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
			clustertest.Edit(cluster.Server, infrastructure, func(i *configv1.Infrastructure) { i.Status.ControlPlaneTopology = mode })
		}
	}
	for row, change := range map[string]func(*live.Cluster){
		"Hosted control plane":                 topology(configv1.ExternalTopologyMode),
		"Two-node, with or without an arbiter": topology(configv1.DualReplicaTopologyMode),
		"ROSA, OSD and ARO": func(cluster *live.Cluster) {
			cluster.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "openshift-backplane"}})
		},
	} {
		t.Run(row, func(t *testing.T) {
			t.Parallel()
			g, cluster := NewWithT(t), live.Start(t, live.Options{})
			change(cluster)
			plan, admitted := planOf(t, cluster), 0
			for _, scenario := range plan.Scenarios {
				if scenario.Outcome != "skipped" {
					admitted++
				}
			}
			g.Expect(os.ReadFile("../../docs/supported.md")).To(And(
				ContainSubstring(fmt.Sprintf("| %s | %d |", row, admitted)),
				ContainSubstring(fmt.Sprintf("the %d default", len(plan.Scenarios)))))
		})
	}
}

func TestACompactClusterIsGivenAWorker(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	clustertest.Edit(cluster.As(live.Person), clustertest.MachineSet(live.WorkerSet, 2), func(set *machinev1.MachineSet) {
		set.Spec.Replicas = new(int32(0))
	})
	cluster.AwaitRest()
	outcome := func(args ...string) string { return planOf(t, cluster, args...).Scenarios[0].Outcome }
	g.Expect(outcome("node-reboot")).To(Equal("skipped"), "nothing says that an empty MachineSet works")

	controlPlane := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: live.NodeName(0)}}
	clustertest.Edit(cluster.As(live.MachineConfigController), controlPlane, func(node *corev1.Node) {
		node.Labels[state.RolePrefix+"worker"], node.Spec.Taints = "", nil
	})
	cluster.AwaitRest()
	g.Expect(outcome("node-reboot", "--node="+live.NodeName(0))).To(Equal("could not test"))
	before := inventory(cluster)
	ended := newCommand(t, cluster, "run", "node-reboot").run()
	g.Expect(ended.exit).To(BeZero())
	g.Expect(ended.scenario("node-reboot").Trigger).NotTo(ContainSubstring(live.NodeName(0)))
	g.Expect(inventory(cluster)).To(Equal(before))
}

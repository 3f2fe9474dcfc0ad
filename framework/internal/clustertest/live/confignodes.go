package live

import (
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/state"
)

// keepConfigNodes is the operator, which keeps a MachineConfigNode for each Node, and the daemon, which says there that it is Degraded.
func (c *Cluster) keepConfigNodes() {
	has := func(node string, fault Fault) bool {
		h := c.hostNamed(node)
		return h != nil && h.faults.Has(fault)
	}
	for _, configNode := range clustertest.List[*mcfgv1.MachineConfigNode](c.Server) {
		if c.Node(configNode.Name) == nil && !has(configNode.Name, ConfigNodeStays) {
			c.As(MachineConfigOperator).DeleteIfThere(configNode)
		}
	}
	for _, node := range clustertest.List[*corev1.Node](c.Server) {
		configNode := &mcfgv1.MachineConfigNode{ObjectMeta: named(node.Name)}
		if clustertest.Get(c.Server, configNode) == nil && !has(node.Name, NoConfigNode) {
			configNode.Spec.Node.Name = node.Name
			c.As(MachineConfigOperator).Add(configNode)
		}
		edit(c, MachineConfigDaemon, configNode, func(configNode *mcfgv1.MachineConfigNode) {
			meta.SetStatusCondition(&configNode.Status.Conditions, metav1.Condition{
				Type: string(mcfgv1.MachineConfigNodeNodeDegraded), Status: metav1.ConditionStatus(statusOf(isDegraded(node))),
				Message: node.Annotations[state.ConfigReason],
			})
		})
	}
}

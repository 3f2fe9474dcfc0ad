package live

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/state"
)

// Complaint returns why the machine-config operator is Degraded, given the pools as they are, or "".
type Complaint func([]*mcfgv1.MachineConfigPool) string

// OfDegradedPool is what a healthy operator says once some pool has been Degraded for ten minutes for each control-plane node.
func OfDegradedPool(pools []*mcfgv1.MachineConfigPool) string {
	for _, pool := range pools {
		if state.PoolCondition(pool, mcfgv1.MachineConfigPoolDegraded) != nil {
			return "during syncRequiredMachineConfigPools: MachineConfigPool " + pool.Name + " is not ready, retrying"
		}
	}
	return ""
}

// DegradeOperator has the machine-config operator be Degraded whenever there is a complaint. The controllers ask it one at a time.
func (c *Cluster) DegradeOperator(complaint Complaint) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.complaint = complaint
	c.roundIn(0)
}

// reportOperator is the machine-config operator's sync of its ClusterOperator.
func (c *Cluster) reportOperator() {
	if c.complaint == nil {
		return
	}
	now := configv1.ClusterOperatorStatusCondition{Type: configv1.OperatorDegraded, Status: configv1.ConditionFalse}
	if complaint := c.complaint(clustertest.List[*mcfgv1.MachineConfigPool](c.Server)); complaint != "" {
		now.Status, now.Reason = configv1.ConditionTrue, "RequiredPoolsFailed"
		now.Message = "Failed to resync " + Version + " because: " + complaint
	}
	sameKind := func(was configv1.ClusterOperatorStatusCondition) bool { return was.Type == now.Type }
	unchanged := func(was configv1.ClusterOperatorStatusCondition) bool {
		return sameKind(was) && was.Message == now.Message
	}
	operator := &configv1.ClusterOperator{ObjectMeta: named(state.MachineConfigOperator)}
	edit(c, MachineConfigOperator, operator, func(operator *configv1.ClusterOperator) {
		if !slices.ContainsFunc(operator.Status.Conditions, unchanged) {
			now.LastTransitionTime = metav1.Now()
			operator.Status.Conditions = put(operator.Status.Conditions, now, sameKind)
		}
	})
}

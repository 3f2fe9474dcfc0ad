package store

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// Each function here sums an object up for timeline.json.

func describeNode(node *corev1.Node) string {
	var taints []string
	for _, taint := range node.Spec.Taints {
		taints = append(taints, taint.Key)
	}
	return fmt.Sprintf("uid=%s boot=%s ready=%s cordoned=%t taints=%v addresses=%v machine=%s config=%s desired=%s state=%s",
		node.UID, node.Status.NodeInfo.BootID, state.ReadyCondition(node).Status, node.Spec.Unschedulable, taints,
		state.Addresses(node.Status.Addresses), state.MachineOf(node),
		node.Annotations[state.CurrentConfig], node.Annotations[state.DesiredConfig], node.Annotations[state.ConfigState])
}

func describeMachine(machine *machinev1.Machine) string {
	return fmt.Sprintf("phase=%s node=%s addresses=%v",
		state.Phase(machine), state.NodeRef(machine), state.Addresses(machine.Status.Addresses))
}

func describeCSR(csr *state.CSR) string {
	return fmt.Sprintf("node=%s serving=%t %s reason=%s sans=%v", csr.Node, csr.Serving, csr.Status(), csr.Reason, csr.SANs)
}

func describePool(pool *mcfgv1.MachineConfigPool) string {
	status := pool.Status
	return fmt.Sprintf("config=%s paused=%t nodes=%d updated=%d ready=%d degraded=%d", pool.Spec.Configuration.Name, pool.Spec.Paused,
		status.MachineCount, status.UpdatedMachineCount, status.ReadyMachineCount, status.DegradedMachineCount)
}

func describeOperator(operator *configv1.ClusterOperator) string {
	is := func(kind configv1.ClusterStatusConditionType) bool {
		return facts.OperatorCondition(operator.Status.Conditions, kind) != nil
	}
	return fmt.Sprintf("available=%t degraded=%t", is(configv1.OperatorAvailable), is(configv1.OperatorDegraded))
}

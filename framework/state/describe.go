package state

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
)

// Each function here sums an object up for timeline.json.

func describeNode(node *corev1.Node) string {
	var taints []string
	for _, taint := range node.Spec.Taints {
		taints = append(taints, taint.Key)
	}
	return fmt.Sprintf("uid=%s boot=%s ready=%s cordoned=%t taints=%v addresses=%v machine=%s config=%s desired=%s state=%s",
		node.UID, node.Status.NodeInfo.BootID, ReadyCondition(node).Status, node.Spec.Unschedulable, taints,
		Addresses(node.Status.Addresses), node.Annotations[MachineAnnotation],
		node.Annotations[CurrentConfig], node.Annotations[DesiredConfig], node.Annotations[ConfigState])
}

func describeMachine(machine *machinev1.Machine) string {
	return fmt.Sprintf("phase=%s node=%s addresses=%v", Phase(machine), NodeRef(machine), Addresses(machine.Status.Addresses))
}

func describeCSR(csr *CSR) string {
	return fmt.Sprintf("node=%s serving=%t %s reason=%s sans=%v", csr.Node, csr.Serving, csr.Status(), csr.Reason, csr.SANs)
}

func describePool(pool *mcfgv1.MachineConfigPool) string {
	status := pool.Status
	return fmt.Sprintf("config=%s paused=%t nodes=%d updated=%d ready=%d degraded=%d", pool.Spec.Configuration.Name, pool.Spec.Paused,
		status.MachineCount, status.UpdatedMachineCount, status.ReadyMachineCount, status.DegradedMachineCount)
}

func describeOperator(operator *configv1.ClusterOperator) string {
	is := func(kind configv1.ClusterStatusConditionType) bool {
		return OperatorCondition(operator.Status.Conditions, kind) != nil
	}
	return fmt.Sprintf("available=%t degraded=%t", is(configv1.OperatorAvailable), is(configv1.OperatorDegraded))
}

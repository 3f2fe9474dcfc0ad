package check

import (
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// The faults of the machine-config ClusterOperator, which all of a run's scenarios share.
var (
	OperatorDegraded    = NewFault("machine-config-operator-degraded", "the machine-config operator is Degraded")
	OperatorUnavailable = NewFault("machine-config-operator-unavailable", "the machine-config operator is not Available")
	// OperatorOccupied is no fault of the product's: the operator's conditions say nothing about the scenario for now.
	OperatorOccupied = NewFault("machine-config-operator-occupied",
		"the machine-config operator is waiting for another pool or worker of the run")
)

// OperatorHealth judges the machine-config ClusterOperator.
func OperatorHealth(operator *configv1.ClusterOperator) Verdict {
	if operator == nil {
		return NewFault("no-machine-config-operator", "there is no machine-config ClusterOperator").Unmet(Unknown)
	}
	if degraded := facts.OperatorCondition(operator.Status.Conditions, configv1.OperatorDegraded); degraded != nil {
		return OperatorDegraded.Unmet(Waiting, degraded.Message)
	}
	if facts.OperatorCondition(operator.Status.Conditions, configv1.OperatorAvailable) == nil {
		return OperatorUnavailable.Unmet(Waiting)
	}
	return holds
}

// operatorBesideOthers is [OperatorHealth] for a host whose own pool has settled. It is Unknown in two states that other scenarios cause.
//
// While any pool is Degraded, the operator's sync waits at its last step, and so reports nothing new. It turns Degraded itself
// after ten minutes for each control-plane node. It also turns Degraded once some daemon's pod has been unavailable at every
// look for ten minutes, which several workers that are down one after another can bring about.
func operatorBesideOthers(host state.Host) Verdict {
	c := host.Cluster
	for _, pool := range state.Sorted(c.Pools) {
		if c.MadeByRun(pool) && state.PoolCondition(pool, mcfgv1.MachineConfigPoolDegraded) != nil {
			return OperatorOccupied.Unmet(Unknown, "pool "+pool.Name+" is Degraded")
		}
	}
	operator := c.Operators[state.MachineConfigOperator]
	v := OperatorHealth(operator)
	if operator == nil || !awaitsDaemons(operator) {
		return v
	}
	for _, node := range state.Sorted(c.Nodes) {
		lacksDaemon := !state.IsReady(node) || node.Annotations[state.CurrentConfig] == ""
		if c.MadeByRun(node) && lacksDaemon {
			return OperatorOccupied.Unmet(Unknown, append(v.Details, node.Name+" is down, or still joining")...)
		}
	}
	return v
}

func awaitsDaemons(operator *configv1.ClusterOperator) bool {
	degraded := facts.OperatorCondition(operator.Status.Conditions, configv1.OperatorDegraded)
	return degraded != nil && degraded.Reason == "MachineConfigDaemonFailed"
}

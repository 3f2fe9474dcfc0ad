package judge

import (
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/internal/state"
)

func machineConfig(host state.Host) Verdict {
	// Windows nodes and hosted clusters have no pools.
	if !state.IsLinux(host.Node) || len(host.Cluster.Pools) == 0 {
		return notApplicable
	}
	pool, err := host.Cluster.PoolOf(host.Node)
	if err != nil {
		return verdict(Hopeless, "the node is in more than one custom pool", err.Error())
	}
	if pool == nil {
		return verdict(Hopeless, "no pool selects the node", "its roles are "+list(state.Roles(host.Node.Labels)))
	}
	annotations := host.Node.Annotations
	current, desired, status := annotations[state.CurrentConfig], annotations[state.DesiredConfig], annotations[state.ConfigState]
	target := pool.Spec.Configuration.Name
	unmet := func(s Status, cause string) Verdict {
		return verdict(s, cause,
			fmt.Sprintf("currentConfig %q, desiredConfig %q, state %q", current, desired, status),
			fmt.Sprintf("pool %s wants %s", pool.Name, target),
			labelled("reason", annotations[state.ConfigReason]))
	}
	switch {
	case status == "Unreconcilable":
		return unmet(Hopeless, "the daemon cannot apply the node's config")
	case status == "Degraded" && current == "":
		return unmet(Hopeless, "the daemon is Degraded and has not restored the currentConfig annotation")
	case status == "Degraded":
		// Not hopeless: a correct recovery from a deleted Node passes through Degraded.
		return unmet(Waiting, "the daemon is Degraded")
	case current == "" || desired == "" || status == "":
		return unmet(Waiting, "the Node lacks its machine-config annotations")
	case current != desired || status != "Done":
		return unmet(Waiting, "the node has not reached its desired config")
	case current != target:
		return unmet(Waiting, "the node's config is not its pool's")
	}
	return holds
}

// Pool judges a pool as a whole: nothing is degraded, and every node is counted, updated and ready.
func Pool(cluster *state.Cluster, pool *mcfgv1.MachineConfigPool) Verdict {
	var members int32
	for _, node := range cluster.Nodes {
		if own, _ := cluster.PoolOf(node); own == pool { // A node in two pools is its own finding.
			members++
		}
	}
	status := pool.Status
	counts := fmt.Sprintf("pool %s has %d nodes; it counts %d, of which %d updated, %d ready, %d degraded",
		pool.Name, members, status.MachineCount, status.UpdatedMachineCount, status.ReadyMachineCount, status.DegradedMachineCount)
	if degraded := state.PoolCondition(pool, mcfgv1.MachineConfigPoolDegraded); degraded != nil || status.DegradedMachineCount > 0 {
		if node := state.PoolCondition(pool, mcfgv1.MachineConfigPoolNodeDegraded); node != nil {
			return verdict(Waiting, "the pool is degraded", counts, node.Message)
		}
		return verdict(Waiting, "the pool is degraded", counts)
	}
	// A pool that has lost a node is Updated too, with a smaller count.
	if state.PoolCondition(pool, mcfgv1.MachineConfigPoolUpdated) == nil || status.MachineCount != members || status.ReadyMachineCount != members {
		return verdict(Waiting, "the pool has not settled", counts)
	}
	return holds
}

// PoolAndOperator holds when a host's pool has settled and the machine-config operator is healthy.
func PoolAndOperator(host state.Host) Verdict {
	return onNode(func(host state.Host) Verdict {
		pool, _ := host.Cluster.PoolOf(host.Node)
		if pool == nil {
			return machineConfig(host)
		}
		if v := Pool(host.Cluster, pool); !v.Met() {
			return v
		}
		return Operator(host.Cluster.Operator)
	})(host)
}

// Operator judges the machine-config ClusterOperator.
func Operator(operator *configv1.ClusterOperator) Verdict {
	if operator == nil {
		return verdict(Unknown, "there is no machine-config ClusterOperator")
	}
	if degraded := state.OperatorCondition(operator.Status.Conditions, configv1.OperatorDegraded); degraded != nil {
		return verdict(Waiting, "the machine-config operator is Degraded", degraded.Message)
	}
	if state.OperatorCondition(operator.Status.Conditions, configv1.OperatorAvailable) == nil {
		return verdict(Waiting, "the machine-config operator is not Available")
	}
	return holds
}

package check

import (
	"fmt"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

func machineConfig(host state.Host) Verdict {
	node, cluster := host.Node, host.Cluster
	switch {
	case !state.IsLinux(node), len(cluster.Pools) == 0 && !cluster.Lacks(state.Pools):
		return notApplicable // Windows nodes and hosted clusters have no pools.
	case cluster.Lacks(state.Pools):
		// The daemon's own complaint needs no pool to be believed.
		if v := daemon(node, nil); node.Annotations[state.ConfigState] == "Degraded" || v.Status == Blocked {
			return v
		}
		return unread(state.Pools)
	}
	pool, err := cluster.PoolOf(node)
	if err != nil {
		return NewFault("node-in-two-pools", "the node is in more than one custom pool").
			Unmet(Blocked, err.Error()).since(node.CreationTimestamp.Time)
	}
	if pool == nil {
		return NewFault("node-in-no-pool", "no pool selects the node").
			Unmet(Blocked, "its roles are "+list(facts.Roles(node.Labels))).since(node.CreationTimestamp.Time)
	}
	if v := daemon(node, pool); !v.Met() {
		v.Patient = takingFirstImage(host)
		if pod := host.Seen.Daemon; pod != nil && pod.Unavailable == "" && !pod.Value.Running {
			v.Details = append(v.Details, pod.Value.Detail)
		}
		return v
	}
	if node.Annotations[state.CurrentConfig] != state.PoolTarget(pool) {
		v := NewFault("config-not-pools", "the node's config is not its pool's").
			Unmet(Waiting, configDetails(node, pool)...).since(facts.LastTurn(node), facts.PoolTurned(pool))
		v.Queued = pool.Spec.Paused || rollingOut(pool) || state.PoolCondition(pool, mcfgv1.MachineConfigPoolUpdating) != nil
		return v
	}
	if v := hasPoolImage(host, pool); !v.Met() || host.Seen.Daemon == nil {
		return v
	}
	return onObserved(host.Seen.Daemon, daemonRuns)
}

// daemonRuns guards against annotations that were written before a reboot. They say Done until a
// new daemon has checked the disk, and for ever if no daemon starts.
func daemonRuns(pod probed.Workload) Verdict {
	if !pod.Running {
		return NewFault("daemon-not-running", "the daemon is not running").Unmet(Waiting, pod.Detail)
	}
	return holds
}

// daemon judges what the machine-config daemon says of a node. The pool may be nil.
func daemon(node *corev1.Node, pool *mcfgv1.MachineConfigPool) Verdict {
	current, desired := node.Annotations[state.CurrentConfig], node.Annotations[state.DesiredConfig]
	status := node.Annotations[state.ConfigState]
	unmet := func(s Status, fault Fault) Verdict {
		return fault.Unmet(s, configDetails(node, pool)...).since(node.CreationTimestamp.Time)
	}
	switch {
	case status == "Unreconcilable":
		return unmet(Blocked, NewFault("config-unreconcilable", "the daemon cannot apply the node's config"))
	case status == "Degraded" && current == "":
		fault := NewFault("current-config-not-restored", "the daemon is Degraded and has not restored the currentConfig annotation")
		return unmet(Blocked, fault)
	case status == "Degraded" && facts.AwaitsDrain(node):
		fault := NewFault("update-drain-failed", "the drain for a config update has failed")
		return unmet(Waiting, fault).since(node.CreationTimestamp.Time, facts.CordonedAt(node))
	case status == "Degraded":
		// Not blocked: a correct recovery from a deleted Node passes through Degraded.
		return unmet(Waiting, NewFault("daemon-degraded", "the daemon is Degraded"))
	case current == "" || desired == "" || status == "":
		fault := NewFault("config-annotations-missing", "the Node lacks its machine-config annotations")
		return unmet(Waiting, fault).since(facts.LastTurn(node))
	case current == desired && !facts.ChangesImage(node) && status == "Done":
		return holds
	}
	fault := NewFault("desired-config-not-reached", "the node has not reached its desired config")
	if current == desired && facts.ChangesImage(node) {
		fault = NewFault("desired-image-not-reached", "the node has not reached its desired image")
	}
	if facts.AwaitsDrain(node) {
		fault = UpdateDrainUnfinished
	}
	v := unmet(Waiting, fault).since(facts.LastTurn(node), facts.CordonedAt(node), facts.PoolTurned(pool))
	if pool != nil && (desired == state.PoolTarget(pool) || rollingOut(pool)) {
		if facts.ChangesImage(node) && v.Since.Equal(facts.PoolTurned(pool)) {
			return v.spanning(append(buildSpans(), stage.Boot)...) // The pool turned when the build began.
		}
		return v.spanning(stage.Boot)
	}
	return v
}

func configDetails(node *corev1.Node, pool *mcfgv1.MachineConfigPool) []string {
	annotations := node.Annotations
	details := []string{fmt.Sprintf("currentConfig %q, desiredConfig %q, state %q",
		annotations[state.CurrentConfig], annotations[state.DesiredConfig], annotations[state.ConfigState])}
	if current, desired := annotations[facts.CurrentImage], annotations[facts.DesiredImage]; current != "" || desired != "" {
		details = append(details, fmt.Sprintf("currentImage %q, desiredImage %q", current, desired))
	}
	if pool != nil {
		details = append(details, fmt.Sprintf("pool %s wants %s", pool.Name, state.PoolTarget(pool)))
		details = append(details, labelled("its image", state.ImageOf(pool).Name))
	}
	if asked := annotations[state.DesiredDrain]; asked != annotations[facts.LastAppliedDrain] {
		details = append(details, labelled("the controller has not finished what the daemon asked", asked))
	}
	return append(details, labelled("reason", annotations[state.ConfigReason]))
}

func rollingOut(pool *mcfgv1.MachineConfigPool) bool {
	return state.PoolTarget(pool) != pool.Status.Configuration.Name
}

// PoolItself judges what is wrong with a pool whatever its nodes do: its config cannot be rendered or built.
func PoolItself(pool *mcfgv1.MachineConfigPool) Verdict {
	for _, condition := range pool.Status.Conditions {
		summary := condition.Type == mcfgv1.MachineConfigPoolDegraded || condition.Type == mcfgv1.MachineConfigPoolNodeDegraded
		if condition.Status == corev1.ConditionTrue && strings.HasSuffix(string(condition.Type), "Degraded") && !summary {
			return poolDegraded.Unmet(Waiting, fmt.Sprintf("pool %s is %s", pool.Name, condition.Type), condition.Message).
				since(condition.LastTransitionTime.Time)
		}
	}
	return holds
}

// WholePool judges a pool as a whole: nothing is degraded, and every node is counted, updated and ready.
func WholePool(cluster *state.Cluster, pool *mcfgv1.MachineConfigPool) Verdict {
	var members []*corev1.Node
	for _, node := range cluster.Nodes {
		if own, _ := cluster.PoolOf(node); own == pool { // A node in two pools is its own finding.
			members = append(members, node)
		}
	}
	v := PoolOfSize(pool, int32(len(members)))
	if !v.Met() {
		v.Details = append(v.Details, unsettlers(pool, members)...)
	}
	return v
}

// PoolOfSize is WholePool for a caller that has counted the pool's nodes.
func PoolOfSize(pool *mcfgv1.MachineConfigPool, members int32) Verdict {
	if v := PoolItself(pool); !v.Met() {
		return v
	}
	status := pool.Status
	counts := fmt.Sprintf("pool %s has %d nodes; it counts %d, of which %d updated, %d ready, %d degraded",
		pool.Name, members, status.MachineCount, status.UpdatedMachineCount, status.ReadyMachineCount, status.DegradedMachineCount)
	for _, kind := range []mcfgv1.MachineConfigPoolConditionType{mcfgv1.MachineConfigPoolNodeDegraded, mcfgv1.MachineConfigPoolDegraded} {
		if degraded := state.PoolCondition(pool, kind); degraded != nil {
			return poolDegraded.Unmet(Waiting, counts, degraded.Message).since(degraded.LastTransitionTime.Time)
		}
	}
	switch image := state.ImageOf(pool); {
	case status.DegradedMachineCount > 0:
		return poolDegraded.Unmet(Waiting, counts).since(facts.PoolTurned(pool))
	case image.Building:
		return NewFault("pool-image-building", "the pool's image is being built").
			Unmet(Waiting, counts).since(facts.PoolTurned(pool)).spanning(buildSpans()...)
	case image.Layered && state.PoolCondition(pool, mcfgv1.MachineConfigPoolUpdated) == nil:
		// No condition turns when a build ends, so the build's time may be part of this.
		return poolUnsettled.Unmet(Waiting, counts).since(facts.PoolTurned(pool)).spanning(buildSpans()...)
	case state.PoolCondition(pool, mcfgv1.MachineConfigPoolUpdated) == nil:
		return poolUnsettled.Unmet(Waiting, counts).since(facts.PoolTurned(pool))
	case status.MachineCount != members || status.ReadyMachineCount != members:
		// A pool that has lost a node is Updated too, with a smaller count. Nothing dates that.
		return poolUnsettled.Unmet(Waiting, counts)
	}
	return holds
}

// poolAndOperator holds when a host's pool has settled and the machine-config operator is healthy.
func poolAndOperator(host state.Host) Verdict {
	return OnNode(func(host state.Host) Verdict {
		pool, _ := host.Cluster.PoolOf(host.Node)
		if pool == nil {
			return machineConfig(host)
		}
		if v := WholePool(host.Cluster, pool); !v.Met() {
			return v
		}
		return operatorBesideOthers(host)
	})(host)
}

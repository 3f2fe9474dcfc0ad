package live

import (
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

var updateInProgress = corev1.Taint{Key: "UpdateInProgress", Effect: corev1.TaintEffectPreferNoSchedule}

// reconcilePools is the machine-config controller's node controller.
func (c *Cluster) reconcilePools() {
	all := state.New("")
	for _, pool := range clustertest.List[*mcfgv1.MachineConfigPool](c.Server) {
		all.Pools[pool.Name] = pool
	}
	for _, pool := range state.Sorted(all.Pools) {
		members := slices.DeleteFunc(clustertest.List[*corev1.Node](c.Server), func(node *corev1.Node) bool {
			own, _ := all.PoolOf(node) // A node in two custom pools is not managed.
			return own != pool
		})
		if pool.Spec.Configuration.Name == "" {
			continue
		}
		edit(c, MachineConfigController, pool, func(now *mcfgv1.MachineConfigPool) {
			if now.Generation == pool.Generation {
				countMembers(now, members)
			}
		})
		if !pool.Spec.Paused {
			c.assignConfig(pool, members)
		}
	}
}

// assignConfig gives the pool's config to as many nodes as maxUnavailable allows, and taints those that wait.
func (c *Cluster) assignConfig(pool *mcfgv1.MachineConfigPool, members []*corev1.Node) {
	target := pool.Spec.Configuration.Name
	room := facts.MaxUnavailable(pool, int32(len(members))) - int(count(members, isUnavailable))
	for _, node := range members {
		desired := node.Annotations[state.DesiredConfig]
		if desired == "" {
			continue
		}
		if desired != target && room > 0 && !isUnavailable(node) {
			desired = target
			room--
			edit(c, MachineConfigController, node, annotate(state.DesiredConfig, target))
		}
		edit(c, MachineConfigController, node, func(node *corev1.Node) { setTaint(node, updateInProgress, desired != target) })
	}
}

func countMembers(pool *mcfgv1.MachineConfigPool, members []*corev1.Node) {
	isUpdated := func(node *corev1.Node) bool {
		return isDone(node) && node.Annotations[state.CurrentConfig] == pool.Spec.Configuration.Name
	}
	status := &pool.Status
	status.ObservedGeneration = pool.Generation
	status.MachineCount = int32(len(members))
	status.UpdatedMachineCount = count(members, isUpdated)
	status.ReadyMachineCount = count(members, func(node *corev1.Node) bool { return isUpdated(node) && takesPods(node) })
	status.UnavailableMachineCount = count(members, isUnavailable)
	status.DegradedMachineCount = count(members, isDegraded)

	updated := status.ReadyMachineCount == status.MachineCount
	if updated {
		status.Configuration = pool.Spec.Configuration
	}
	setPoolCondition(pool, mcfgv1.MachineConfigPoolUpdated, updated)
	setPoolCondition(pool, mcfgv1.MachineConfigPoolUpdating, !updated && !pool.Spec.Paused)
	setPoolCondition(pool, mcfgv1.MachineConfigPoolNodeDegraded, status.DegradedMachineCount > 0)
	setPoolCondition(pool, mcfgv1.MachineConfigPoolDegraded,
		status.DegradedMachineCount > 0 || state.PoolCondition(pool, mcfgv1.MachineConfigPoolRenderDegraded) != nil)
}

func setPoolCondition(pool *mcfgv1.MachineConfigPool, kind mcfgv1.MachineConfigPoolConditionType, holds bool) {
	now := mcfgv1.MachineConfigPoolCondition{Type: kind, Status: statusOf(holds), LastTransitionTime: metav1.Now()}
	unchanged := func(was mcfgv1.MachineConfigPoolCondition) bool { return was.Type == kind && was.Status == now.Status }
	if !slices.ContainsFunc(pool.Status.Conditions, unchanged) {
		sameKind := func(was mcfgv1.MachineConfigPoolCondition) bool { return was.Type == kind }
		pool.Status.Conditions = put(pool.Status.Conditions, now, sameKind)
	}
}

func isDone(node *corev1.Node) bool {
	return node.Annotations[state.ConfigState] == done && node.Annotations[state.CurrentConfig] == node.Annotations[state.DesiredConfig]
}

func isDegraded(node *corev1.Node) bool { return node.Annotations[state.ConfigState] == degraded }

func takesPods(node *corev1.Node) bool { return state.IsReady(node) && !node.Spec.Unschedulable }

// isUnavailable does not count a Ready node whose daemon has failed, so that another config can rescue it.
func isUnavailable(node *corev1.Node) bool {
	return !takesPods(node) || (!isDone(node) && !isDegraded(node))
}

func count(nodes []*corev1.Node, matches func(*corev1.Node) bool) (n int32) {
	for _, node := range nodes {
		if matches(node) {
			n++
		}
	}
	return n
}

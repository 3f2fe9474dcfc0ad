package mco

import (
	"context"
	"errors"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

var updateTaint = corev1.Taint{Key: "UpdateInProgress", Effect: corev1.TaintEffectPreferNoSchedule}

// syncPools tells nodes their pool's config, as many at a time as the pool allows.
func (s *standIn) syncPools(ctx context.Context, _ string) error {
	var all corev1.NodeList
	if err := s.Cache.List(ctx, &all); err != nil {
		return err
	}
	slices.SortFunc(all.Items, func(a, b corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return s.eachPool(ctx, func(pool *mcfgv1.MachineConfigPool, pools []mcfgv1.MachineConfigPool) (err error) {
		target := pool.Spec.Configuration.Name
		if target == "" {
			return nil
		}
		var nodes []*corev1.Node
		for i := range all.Items {
			if poolOf(&all.Items[i], pools) == pool.Name {
				nodes = append(nodes, &all.Items[i])
			}
		}
		if !pool.Spec.Paused && !building(pool) {
			chosen := candidates(pool, nodes, s.Faults.Active(fault.MCCUpdatesCordonedNode))
			if s.Faults.Active(fault.MCCIgnoresMaxUnavailable) {
				chosen = nodes
			}
			for _, node := range nodes {
				overlooked, lookErr := s.overlooks(ctx, node, target)
				err = errors.Join(err, lookErr, s.steer(ctx, node, pool, !overlooked && slices.Contains(chosen, node)))
			}
		}
		return errors.Join(err, s.updateStatus(ctx, pool, poolStatus(pool, nodes)))
	})
}

// steer gives a chosen node its target. As in the original, a node that lacks its target when a sync
// begins is tainted until the next sync, even if this one chooses it.
func (s *standIn) steer(ctx context.Context, node *corev1.Node, pool *mcfgv1.MachineConfigPool, chosen bool) error {
	before := node.DeepCopy()
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, machineconfig.Topology, string(s.Topology.Mode()))
	if chosen {
		node.Annotations[machineconfig.DesiredConfig] = pool.Spec.Configuration.Name
		delete(node.Annotations, machineconfig.DesiredImage)
		if image := imageOf(pool); image != "" {
			node.Annotations[machineconfig.DesiredImage] = image
		}
	}
	i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&updateTaint) })
	if waiting := !aimed(before, pool); waiting && i < 0 {
		node.Spec.Taints = append(node.Spec.Taints, updateTaint)
	} else if !waiting && i >= 0 {
		node.Spec.Taints = slices.Delete(node.Spec.Taints, i, i+1)
	}
	if equality.Semantic.DeepEqual(before, node) {
		return nil
	}
	return client.IgnoreNotFound(s.client.Patch(ctx, node, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}

// poolOf returns the pool that manages a node: master before a custom pool before worker.
// A Windows node and one in two custom pools have none.
func poolOf(node *corev1.Node, pools []mcfgv1.MachineConfigPool) string {
	var custom []string
	matched := map[string]bool{}
	for _, pool := range pools {
		matched[pool.Name] = selects(pool.Spec.NodeSelector, node.Labels)
		if matched[pool.Name] && pool.Name != machineconfig.Master && pool.Name != machineconfig.Worker {
			custom = append(custom, pool.Name)
		}
	}
	switch {
	case node.Labels[corev1.LabelOSStable] == "windows", len(custom) > 1:
		return ""
	case matched[machineconfig.Master]:
		return machineconfig.Master
	case len(custom) == 1:
		return custom[0]
	case matched[machineconfig.Worker]:
		return machineconfig.Worker
	}
	return ""
}

// candidates returns the nodes that may be given the pool's config now.
func candidates(pool *mcfgv1.MachineConfigPool, nodes []*corev1.Node, evenIfUnavailable bool) []*corev1.Node {
	limit, err := intstr.GetScaledValueFromIntOrPercent(ptr.To(ptr.Deref(pool.Spec.MaxUnavailable, intstr.FromInt32(1))), len(nodes), false)
	if err != nil {
		return nil
	}
	capacity := max(limit, 1)
	var waiting []*corev1.Node
	for _, node := range nodes {
		targeted := aimed(node, pool)
		// A node that fails on another config takes no capacity, so that it can be rescued.
		if unavailable(node) || targeted && failing(node) {
			capacity--
		}
		if !targeted && (evenIfUnavailable || !unavailable(node)) {
			waiting = append(waiting, node)
		}
	}
	return waiting[:max(0, min(capacity, len(waiting)))]
}

func healthy(node *corev1.Node) bool {
	for _, c := range node.Status.Conditions {
		if (c.Type == corev1.NodeDiskPressure || c.Type == corev1.NodeNetworkUnavailable) && c.Status != corev1.ConditionFalse {
			return false
		}
	}
	return kube.NodeReady(node) && !node.Spec.Unschedulable
}

func done(node *corev1.Node) bool {
	a := node.Annotations
	return a[machineconfig.CurrentConfig] != "" &&
		a[machineconfig.CurrentConfig] == a[machineconfig.DesiredConfig] &&
		a[machineconfig.CurrentImage] == a[machineconfig.DesiredImage] &&
		a[machineconfig.State] == machineconfig.Done
}

func failing(node *corev1.Node) bool {
	state := node.Annotations[machineconfig.State]
	return state == machineconfig.Degraded || state == machineconfig.Unreconcilable
}

func unavailable(node *corev1.Node) bool { return !healthy(node) || !done(node) && !failing(node) }

package live

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// monitorNodes is the node lifecycle controller: it notices a silent kubelet, and mirrors a Node's state in its taints.
func (c *Cluster) monitorNodes() {
	for _, node := range clustertest.List[*corev1.Node](c.Server) {
		h := c.hostNamed(node.Name)
		if h != nil && h.kubelet == nil && time.Since(h.silentSince) >= c.options.NodeMonitorGrace {
			edit(c, KubeControllerManager, node, func(node *corev1.Node) {
				setReady(node, corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status.")
			})
		}
		edit(c, KubeControllerManager, node, func(node *corev1.Node) {
			mirror := func(key string, effect corev1.TaintEffect, wanted bool) {
				setTaint(node, corev1.Taint{Key: key, Effect: effect, TimeAdded: new(metav1.Now())}, wanted)
			}
			ready := state.ReadyCondition(node).Status
			for _, effect := range []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute} {
				mirror(corev1.TaintNodeNotReady, effect, ready == corev1.ConditionFalse)
				mirror(corev1.TaintNodeUnreachable, effect, ready == corev1.ConditionUnknown)
			}
			mirror(corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule, node.Spec.Unschedulable)
		})
	}
}

// reconcileCloudNodes is the cloud controller: it initialises a new Node, and deletes one that is not Ready and has no instance.
func (c *Cluster) reconcileCloudNodes() {
	for _, node := range clustertest.List[*corev1.Node](c.Server) {
		switch h := c.hostNamed(node.Name); {
		case h == nil || h.providerID == "":
		case h.terminated && !state.IsReady(node):
			c.DeleteIfThere(node)
		case !h.terminated && facts.HasTaint(node, uninitialized.Key):
			edit(c, CloudController, node, func(node *corev1.Node) {
				node.Spec.ProviderID, node.Status.Addresses = h.providerID, h.addresses()
				setTaint(node, uninitialized, false)
			})
		}
	}
}

func cordon(node *corev1.Node)   { node.Spec.Unschedulable = true }
func uncordon(node *corev1.Node) { node.Spec.Unschedulable = false }

// setTaint adds or removes a taint. One that is there already keeps its time.
func setTaint(node *corev1.Node, taint corev1.Taint, wanted bool) {
	same := func(other corev1.Taint) bool { return other.MatchTaint(&taint) }
	switch has := slices.ContainsFunc(node.Spec.Taints, same); {
	case wanted && !has:
		node.Spec.Taints = append(node.Spec.Taints, taint)
	case has && !wanted:
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, same)
	}
}

// put replaces the item that matches, or else appends.
func put[T any](items []T, item T, matches func(T) bool) []T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		items[i] = item
		return items
	}
	return append(items, item)
}

func statusOf(holds bool) corev1.ConditionStatus {
	if holds {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

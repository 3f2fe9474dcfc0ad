package facts

import (
	"cmp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/state"
)

// The taints through which the cluster autoscaler removes a node, and marks one that it may remove soon.
const (
	AutoscalerRemovalTaint   = "ToBeDeletedByClusterAutoscaler"
	AutoscalerCandidateTaint = "DeletionCandidateOfClusterAutoscaler"
)

// joinWindow is how long after its registration a Node that does not work yet is taken to be on its way in.
const joinWindow = 20 * time.Minute

// OnItsWayIn reports whether a Node is young, and has never been Ready or never been configured.
func OnItsWayIn(node *corev1.Node, now time.Time) bool {
	// This covers the difference between a host's clock and the API server's.
	const sameMoment = 2 * time.Second
	created, ready := node.CreationTimestamp.Time, state.ReadyCondition(node)
	if state.IsReady(node) || now.Sub(created) > joinWindow {
		return false
	}
	// A kubelet registers its Node as not Ready, so a condition that has never turned is as old as the Node.
	neverTurned := ready.Status != corev1.ConditionUnknown && ready.LastTransitionTime.Sub(created) <= sameMoment
	return neverTurned || node.Annotations[state.CurrentConfig] == ""
}

// OnItsWayOut reports whether a host's removal has been asked for through the API, or is over.
func OnItsWayOut(h state.Host) bool {
	machineGone := h.MachineName != "" && h.Machine == nil && h.Node == nil
	return machineGone || (h.Machine != nil && h.Machine.DeletionTimestamp != nil) ||
		(h.Machine == nil && LeavingClusterAPI(cmp.Or(h.Node, h.DeletedNode))) ||
		HasTaint(h.Node, AutoscalerRemovalTaint) || (h.Node == nil && HasTaint(h.DeletedNode, AutoscalerRemovalTaint))
}

// LeavingClusterAPI reports whether Cluster API has cordoned a Node, which may be nil. It does that only to remove the Node.
// A hosted cluster does not hold the Machine, so the cordon is the only sign.
func LeavingClusterAPI(node *corev1.Node) bool {
	by := state.CordonedBy(node)
	return (by == "manager" || strings.HasPrefix(string(by), "cluster-api-")) && node.Annotations[state.ClusterAPIMachineAnnotation] != ""
}

// Leaving reports whether a host's Machine or Node is being deleted, so that only drain and removed apply to it.
func Leaving(host state.Host) bool {
	return (host.Machine != nil && host.Machine.DeletionTimestamp != nil) || (host.Node != nil && host.Node.DeletionTimestamp != nil)
}

// SkipDrain is the annotation that has a Machine deleted without a drain.
const SkipDrain = "machine.openshift.io/exclude-node-draining"

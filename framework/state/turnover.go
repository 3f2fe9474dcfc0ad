package state

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The taints through which the cluster autoscaler removes a node, and marks one that it may remove soon.
const (
	AutoscalerRemovalTaint   = "ToBeDeletedByClusterAutoscaler"
	AutoscalerCandidateTaint = "DeletionCandidateOfClusterAutoscaler"
)

// joinWindow is how long after its registration a Node that does not work yet is taken to be on its way in.
const joinWindow = 20 * time.Minute

// HasTaint reports whether a node, which may be nil, has a taint with that key.
func HasTaint(node *corev1.Node, key string) bool {
	return node != nil && slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}

// Pressure returns the condition under which a node's kubelet turns pods away, or "".
func Pressure(node *corev1.Node) corev1.NodeConditionType {
	for _, condition := range node.Status.Conditions {
		switch condition.Type {
		case corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeMemoryPressure:
			if condition.Status == corev1.ConditionTrue {
				return condition.Type
			}
		}
	}
	return ""
}

// OnItsWayIn reports whether a Node is young, and has never been Ready or never been configured.
func OnItsWayIn(node *corev1.Node, now time.Time) bool {
	// This covers the difference between a host's clock and the API server's.
	const sameMoment = 2 * time.Second
	created, ready := node.CreationTimestamp.Time, ReadyCondition(node)
	if IsReady(node) || now.Sub(created) > joinWindow {
		return false
	}
	// A kubelet registers its Node as not Ready, so a condition that has never turned is as old as the Node.
	neverTurned := ready.Status != corev1.ConditionUnknown && ready.LastTransitionTime.Sub(created) <= sameMoment
	return neverTurned || node.Annotations[CurrentConfig] == ""
}

// OnItsWayOut reports whether a host's removal has been asked for through the API, or is over.
func (h Host) OnItsWayOut() bool {
	machineGone := h.MachineName != "" && h.Machine == nil && h.Node == nil
	return machineGone || (h.Machine != nil && h.Machine.DeletionTimestamp != nil) ||
		HasTaint(h.Node, AutoscalerRemovalTaint) || (h.Node == nil && HasTaint(h.DeletedNode, AutoscalerRemovalTaint))
}

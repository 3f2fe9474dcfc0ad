package facts

import (
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/state"
)

// The annotations that only the built-in stages read.
const (
	CurrentImage     = state.MCOPrefix + "currentImage"
	DesiredImage     = state.MCOPrefix + "desiredImage"
	LastAppliedDrain = state.MCOPrefix + "lastAppliedDrain"
)

// ConfigNodes is the resource of the MachineConfigNodes, which a cluster has from OpenShift 4.19.
var ConfigNodes = mcfgv1.GroupVersion.WithResource("machineconfignodes")

// UpdateTaint is put by the machine-config controller on each node that awaits its turn in a rollout.
const UpdateTaint = "UpdateInProgress"

// IsUpdating reports whether a node has been told to move from one config or image to another.
func IsUpdating(node *corev1.Node) bool {
	current, desired := node.Annotations[state.CurrentConfig], node.Annotations[state.DesiredConfig]
	return current != "" && desired != "" && (current != desired || ChangesImage(node) || node.Annotations[state.ConfigState] == "Working")
}

// IsDone reports whether a node's daemon has nothing left to do.
func IsDone(node *corev1.Node) bool {
	return node.Annotations[state.ConfigState] == "Done" && node.Annotations[state.CurrentConfig] != "" && !IsUpdating(node)
}

// IsFailing reports whether a node's daemon says that it cannot go on.
func IsFailing(node *corev1.Node) bool {
	status := node.Annotations[state.ConfigState]
	return status == "Degraded" || status == "Unreconcilable"
}

// ChangesImage reports whether a node has been told to take a layered image, or to give one up.
func ChangesImage(node *corev1.Node) bool {
	return node.Annotations[CurrentImage] != node.Annotations[DesiredImage]
}

// ImageDue reports whether a node has a drain and a reboot ahead of it, to take its pool's image or to give one up.
func ImageDue(node *corev1.Node, pool *mcfgv1.MachineConfigPool) bool {
	image, current := state.ImageOf(pool), node.Annotations[CurrentImage]
	switch {
	case IsUpdating(node) && ChangesImage(node):
		return true
	case image.Name != "":
		return current != image.Name
	case image.Layered:
		return current == ""
	}
	return image.Plain && current != "" && state.PoolCondition(pool, mcfgv1.MachineConfigPoolUpdated) == nil
}

// MaxUnavailable returns how many unavailable nodes stop a pool of that size from updating another.
func MaxUnavailable(pool *mcfgv1.MachineConfigPool, size int32) int {
	limit, err := intstr.GetScaledValueFromIntOrPercent(pool.Spec.MaxUnavailable, int(size), false)
	if err != nil {
		return 1 // It is not set.
	}
	return max(limit, 1)
}

// PoolTurned returns when a pool last began or ceased to update, or zero.
func PoolTurned(pool *mcfgv1.MachineConfigPool) (turned time.Time) {
	if pool == nil {
		return turned
	}
	for _, condition := range pool.Status.Conditions {
		if condition.Type == mcfgv1.MachineConfigPoolUpdated || condition.Type == mcfgv1.MachineConfigPoolUpdating {
			turned = Latest(turned, condition.LastTransitionTime.Time)
		}
	}
	return turned
}

// AwaitsDrain reports whether a node's daemon has asked for a drain that the controller has not finished.
func AwaitsDrain(node *corev1.Node) bool {
	asked := node.Annotations[state.DesiredDrain]
	return strings.HasPrefix(asked, "drain-") && asked != node.Annotations[LastAppliedDrain]
}

// UpdatesUndrained is true of every node of a single-node cluster, a worker that was added later too. The operator drains none of them.
func UpdatesUndrained(node *corev1.Node) bool {
	return node.Annotations[state.MCOPrefix+"controlPlaneTopology"] == string(configv1.SingleReplicaTopologyMode)
}

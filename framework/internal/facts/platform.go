package facts

import (
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/state"
)

// UninitializedTaint keeps pods off a Node until the cloud controller has seen it.
const UninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// SpotLabel is set by the provider on a spot Machine and its Node. The health check that OpenShift ships for those selects by it.
const SpotLabel = "machine.openshift.io/interruptible-instance"

// CloudUnconnected reports whether a vSphere cluster works without its cloud controller: no Node has a providerID,
// and yet some are rid of the taint. The assisted and agent installers leave a cluster so until it is given a vCenter.
func CloudUnconnected(cluster *state.Cluster) bool {
	if cluster.Platform != configv1.VSpherePlatformType {
		return false
	}
	lifted := false
	for _, node := range cluster.Nodes {
		if node.Spec.ProviderID != "" {
			return false
		}
		lifted = lifted || !HasTaint(node, UninitializedTaint)
	}
	return lifted
}

// HasMachineAPI is false where the Machine API's kinds may be served but nothing acts on them.
func HasMachineAPI(platform configv1.PlatformType) bool {
	return platform != configv1.NonePlatformType && platform != configv1.ExternalPlatformType
}

// MakesWindows reports whether a Machine with these labels is for a Windows host.
func MakesWindows(labels map[string]string) bool {
	return strings.EqualFold(labels["machine.openshift.io/os-id"], "windows")
}

// InstanceState is the annotation in which a Machine has its provider's word for the state of its instance.
const InstanceState = "machine.openshift.io/instance-state"

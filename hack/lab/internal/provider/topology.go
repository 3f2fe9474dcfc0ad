package provider

import configv1 "github.com/openshift/api/config/v1"

// Topology says what kind of cluster the lab's one control-plane node stands for. The zero value is Standard.
type Topology string

// The topologies.
const (
	// Standard has a control plane that takes no workloads.
	Standard Topology = "standard"
	// Compact has control-plane nodes that are workers too.
	Compact Topology = "compact"
	// SingleNode is Compact with one such node, and says so.
	SingleNode Topology = "single-node"
)

// IsSmall reports whether the control plane takes the workloads.
func (t Topology) IsSmall() bool { return t == Compact || t == SingleNode }

// Mode is what Infrastructure/cluster says of it.
func (t Topology) Mode() configv1.TopologyMode {
	if t == SingleNode {
		return configv1.SingleReplicaTopologyMode
	}
	return configv1.HighlyAvailableTopologyMode
}

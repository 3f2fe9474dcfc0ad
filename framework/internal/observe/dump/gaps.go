package dump

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/snapshot"
	"github.com/nodelife/nodelife/framework/state"
)

// noteGaps says of which kinds the dump may lack objects. In files that were saved by hand, that is more likely.
func noteGaps(s *snapshot.Snapshot, whole *part, byHand bool) {
	c := s.Cluster
	hosted := s.Infrastructure != nil && s.Infrastructure.Status.ControlPlaneTopology == configv1.ExternalTopologyMode
	for _, kind := range snapshot.Kinds {
		switch answered := slices.Contains(whole.answered, kind); {
		case !isJudged(kind):
		case hosted && (kind.Name == state.Machines || kind.Name == state.Pools) && !answered:
			// They live in the management cluster.
		case slices.Contains(whole.damaged, kind):
			c.Gaps[kind.Name] = state.Partial
		case !answered:
			c.Gaps[kind.Name] = state.Absent
		}
	}
	partial := func(kind state.Kind, is bool) {
		if is && !c.Lacks(kind) {
			c.Gaps[kind] = state.Partial
		}
	}
	// Every cluster that has pools has these two.
	partial(state.Pools, len(c.Pools) > 0 && (c.Pools["master"] == nil || c.Pools["worker"] == nil))
	// No cluster answers without a Node, unless its control plane is elsewhere.
	partial(state.Nodes, len(c.Nodes) == 0 && !hosted)
	if byHand && !hosted {
		partial(state.Nodes, someNodesOnly(c))
		partial(state.Machines, someMachinesOnly(c))
	}
}

// someNodesOnly recognises what oc get node NAME or a selector leaves: most of the Nodes that other objects know of are missing.
func someNodesOnly(c *state.Cluster) bool {
	var counted, missing, controlPlane int
	for _, pool := range c.Pools {
		counted += int(pool.Status.MachineCount)
	}
	for _, machine := range c.Machines {
		if ref := state.NodeRef(machine); ref != "" && c.Nodes[ref] == nil {
			missing++
		}
	}
	for _, node := range c.Nodes {
		if facts.IsControlPlane(node) {
			controlPlane++
		}
	}
	return counted > len(c.Nodes) || missing >= len(c.Nodes) || (controlPlane == 0 && missing > 1)
}

// someMachinesOnly recognises the same of Machines: those of most Nodes are missing, or those of the whole control plane.
func someMachinesOnly(c *state.Cluster) bool {
	var missing, controlPlane, controlPlaneMissing int
	for _, host := range c.Hosts() {
		if host.Node == nil || host.MachineName == "" {
			continue
		}
		if facts.IsControlPlane(host.Node) {
			controlPlane++
		}
		if host.Machine == nil {
			missing++
			if facts.IsControlPlane(host.Node) {
				controlPlaneMissing++
			}
		}
	}
	// An empty list is no selection.
	return len(c.Machines) > 0 && (missing > len(c.Machines) || (controlPlane > 0 && controlPlaneMissing == controlPlane))
}

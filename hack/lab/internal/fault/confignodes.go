package fault

import "github.com/nodelife/nodelife/hack/lab/internal/components/component"

// The faults of MachineConfigNodes, which the pinned real operator does not have.
const (
	MCOMakesNoConfigNode = "mco-makes-no-config-node"
	MCOKeepsConfigNode   = "mco-keeps-config-node"
)

func configNodeFaults() []Fault {
	return []Fault{{
		Name:  MCOMakesNoConfigNode,
		Cause: "the operator makes no MachineConfigNode for a new Node",
		Grade: Modelled, Carrier: onlyStandIn(component.MCO),
		Proofs: []Proof{on("aws", "machineset-scale", "machine-config", Newcomer)},
	}, {
		Name:  MCOKeepsConfigNode,
		Cause: "a MachineConfigNode has no owner, and the operator does not delete it when its Node goes",
		Grade: Modelled, Carrier: onlyStandIn(component.MCO),
		Proofs: []Proof{on("aws", "machineset-scale", "removed", Newcomer)},
	}}
}

package fault

import "github.com/nodelife/nodelife/hack/lab/internal/components/component"

// MCDKeepsRemovedFiles shows only on the host. The daemon validates what a config has, and not what it has lost.
const MCDKeepsRemovedFiles = "mcd-keeps-removed-files"

func hostConfigFaults() []Fault {
	return []Fault{{
		Name:  MCDKeepsRemovedFiles,
		Cause: "the daemon does not delete the files that a config no longer has",
		Grade: Modelled, Carrier: onlyStandIn(component.MCO),
		Proofs: []Proof{
			on("aws", "machine-config-rollout", "host-config", Newcomer),
			on("aws", "config-from-file", "host-config", Newcomer),
		},
	}}
}

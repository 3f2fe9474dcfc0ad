package fault

import "github.com/nodelife/nodelife/hack/lab/internal/components/component"

// The faults of what the stand-in operator does to a host.
const (
	MCDKeepsRemovedFiles    = "mcd-keeps-removed-files"
	MCDSkipsShippedUnit     = "mcd-skips-shipped-unit"
	MCDMistakesOSImage      = "mcd-mistakes-os-image"
	MCCDropsKubeletSettings = "mcc-drops-kubelet-settings"
)

// hostConfigFaults show only on the host. Under each, the daemon says Done.
func hostConfigFaults() []Fault {
	modelled := func(name, cause, scenario string, bugs ...string) Fault {
		return Fault{
			Name: name, Cause: cause, Grade: Modelled, Bugs: bugs, Carrier: onlyStandIn(component.MCO),
			Proofs: []Proof{on("aws", scenario, "host-config", Newcomer)},
		}
	}
	return []Fault{
		{
			// The daemon validates what a config has, and not what it has lost.
			Name:  MCDKeepsRemovedFiles,
			Cause: "the daemon does not delete the files that a config no longer has",
			Grade: Modelled, Carrier: onlyStandIn(component.MCO),
			Proofs: []Proof{
				on("aws", "machine-config-rollout", "host-config", Newcomer),
				on("aws", "config-from-file", "host-config", Newcomer),
			},
		},
		modelled(MCDSkipsShippedUnit, "the daemon does not enable a unit that has no contents, although the OS has it",
			"config-host-content", "OCPBUGS-70259"),
		modelled(MCCDropsKubeletSettings, "the MachineConfig that is generated from a KubeletConfig has only the default settings",
			"kubelet-config"),
		modelled(MCDMistakesOSImage, "the daemon takes any image from the same registry for the booted one, and does not rebase",
			"os-image"),
	}
}

package fault

import (
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// The faults of a pool's rollouts that the stand-in operator carries as well as the real one.
const (
	MCCUpdatesCordonedNode  = "mcc-updates-cordoned-node"
	MCCNeverRescuesNode     = "mcc-never-rescues-node"
	MCDNoDriftMonitor       = "mcd-no-drift-monitor"
	MCDRebootsForSigningKey = "mcd-reboots-for-signing-key"
)

// poolFaults are fixes to how the machine-config operator rolls a config out, and recovers from a bad one.
func poolFaults() []Fault {
	controller, daemon := upstream.MachineConfigController, upstream.MachineConfigDaemon
	return []Fault{{
		Name:  MCCUpdatesCordonedNode,
		Cause: "the pool controller picks a node for an update although somebody has cordoned it",
		Grade: Real, Bugs: []string{"OCPBUGS-33397"}, Carrier: either(component.MCO),
		Origin: backporting("479e5c8ae", upstream.Revert{
			Program: controller, File: "pkg/controller/node/node_controller.go",
			Unfixed: "nodes = append(nodes, node)\n\t}\n\t// Nodes which are failing",
			Fixed:   "if isNodeReady(node) { nodes = append(nodes, node) }\n\t}\n\t// Nodes which are failing",
		}),
		Proofs: onBoth(component.MCO, on("aws", "pool-rollout-order", "machine-config", Newcomer)),
	}, {
		Name:  MCCNeverRescuesNode,
		Cause: "the pool controller counts a node that fails on a config as busy, and so never gives it another",
		Grade: Real, Bugs: []string{"1707212"}, Carrier: either(component.MCO),
		Origin: reverting("03b6843ef", upstream.Revert{
			Program: controller, File: "pkg/controller/common/layered_node_state.go",
			Fixed: "return !isNodeMCDFailing(node)", Unfixed: "return true",
		}),
		Proofs: onBoth(component.MCO, on("aws", "bad-config-recovery", "machine-config", Newcomer)),
	}, {
		Name:  MCDNoDriftMonitor,
		Cause: "the daemon does not watch the files that it manages",
		Grade: Real, Carrier: either(component.MCO),
		Origin: reverting("930cbe02d", upstream.Revert{
			Program: daemon, File: "pkg/daemon/daemon.go",
			// The function is emptied, since the daemon calls it after a boot and after an update without one.
			Fixed:   "func (dn *Daemon) startConfigDriftMonitor() {",
			Unfixed: "func (dn *Daemon) startConfigDriftMonitor() {}\nfunc (dn *Daemon) neverCalled() {",
		}),
		Proofs: onBoth(component.MCO, on("aws", "config-drift", "machine-config", Newcomer)),
	}, {
		Name:  MCDRebootsForSigningKey,
		Cause: "the daemon drains and reboots its node when the keys that images are signed with change",
		Grade: Real, Carrier: either(component.MCO),
		Origin: reverting("665969f92", upstream.Revert{Program: daemon, File: "pkg/daemon/update.go", Fixed: "GPGNoRebootPath,"}),
		Proofs: onBoth(component.MCO, on("aws", "config-without-reboot", "drain", Newcomer)),
	}}
}

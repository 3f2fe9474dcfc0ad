package fault

import (
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// The faults that only an interruption shows.
const (
	MCDWritesBeforeDrain    = "mcd-writes-before-drain"
	CloneTaskLost           = "clone-task-lost"
	LaunchKnownOnlyByAnswer = "launch-known-only-by-answer"
	ApproverForgetsMachines = "approver-forgets-machines"
	MCCForgetsItsCordons    = "mcc-forgets-its-cordons"
)

// SlowAnswer is how long a provider takes, under two of those, to answer a request that it has carried out.
// A restart through the API cannot aim at the few milliseconds that the lab's providers otherwise take.
const SlowAnswer = 5 * time.Second

// when returns the proof for a fault that passes undisturbed. Its sweep must first fail at that interruption.
func (p Proof) when(interruption string) Proof {
	p.Interrupt = interruption
	return p
}

func interruptionFaults() []Fault {
	const (
		drainFirst = "\tif drain {\n\t\tif err := dn.performDrain(); err != nil {"
		afterFiles = "\tif err := dn.updateKubeConfigPermission(); err != nil {"
		lostTask   = `if types.VirtualMachinePowerState(ptr.Deref(r.machineScope.providerStatus.InstanceState, "")) == ` +
			"types.VirtualMachinePowerStatePoweredOff {"
	)
	return []Fault{{
		Name:  MCDWritesBeforeDrain,
		Cause: "the daemon writes the new files before the drain, so that a daemon which starts during the drain finds the disk changed",
		Grade: Real, Carrier: either(component.MCO),
		Origin: reverting("075efa56c", inUpdate(drainFirst, "if false {\nif err := dn.performDrain(); err != nil {"),
			inUpdate(afterFiles, "if drain {\nif err := dn.performDrain(); err != nil {\nreturn err\n}\n}\n"+afterFiles)),
		Proofs: onBoth(component.MCO, on("aws", "machine-config-rollout", "machine-config", Newcomer).
			when("machine-config-daemon@config,machine-config-daemon@config:2")),
	}, {
		Name:  "mcd-keeps-ignoring-sigterm",
		Cause: "after an update without a reboot, the daemon goes on ignoring the signal to end",
		Grade: Real, Carrier: onlyReal(component.MCO),
		Origin: reverting("7b720c3e2", inUpdate("\"update loop\"\n\t\tdn.cancelSIGTERM()\n\t}()\n\n\toldConfigName",
			"\nif retErr != nil {\ndn.cancelSIGTERM()\n}\n}()\noldConfigName")),
		Proofs: []Proof{onRealMCO("config-without-reboot", "machine-config")[0].when("machine-config-daemon@updated")},
	}, {
		// The failure names a Machine that never had a Node.
		Name:  CloneTaskLost,
		Cause: "vCenter is slow to answer, and an actuator that has not recorded its clone task never powers the VM on",
		Grade: Real, Carrier: onlyReal(component.MachineAPI), Only: []string{"vsphere"},
		Origin: reverting("5202ff653", upstream.Revert{
			Program: upstream.MachineAPI, File: "pkg/controller/vsphere/reconciler.go", Fixed: lostTask, Unfixed: "if false {",
		}),
		Proofs: []Proof{on("vsphere", "machineset-scale", "instance", "").withReal(component.MachineAPI).when("machine-api@provisioning")},
	}, {
		Name:  LaunchKnownOnlyByAnswer,
		Cause: "EC2 is slow to answer, and the actuator knows an instance only by the ID in that answer, and not by its tags",
		Grade: Modelled, Only: onlyAWS,
		Proofs: []Proof{on("aws", "machineset-scale", "instance", Newcomer).when("machine-api@provisioning")},
	}, {
		Name:   ApproverForgetsMachines,
		Cause:  "the approver lets a host join only if it has seen the host's Machine being created",
		Grade:  Modelled,
		Proofs: []Proof{on("aws", "machineset-scale", "client-csr", Newcomer).when("machine-approver@instance")},
	}, {
		Name:  MCCForgetsItsCordons,
		Cause: "the drain controller lifts only the cordons that it remembers to have set",
		Grade: Modelled, Carrier: onlyStandIn(component.MCO),
		Proofs: []Proof{on("aws", "machine-config-rollout", "ready", Newcomer).when("machine-config-controller@cordon")},
	}, {
		Name:  component.LeasesTakeTheirTime,
		Cause: "healthy: a restarted Machine API or cloud controller waits 137 s for its Lease",
		Grade: Modelled,
	}}
}

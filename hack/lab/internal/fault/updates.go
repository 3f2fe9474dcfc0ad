package fault

import (
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// updateFaults are fixes to what the real machine-config operator does within one node's update. No stand-in carries them.
func updateFaults() []Fault {
	faults := drainFaults()
	for i := range faults {
		faults[i].Grade, faults[i].Carrier = Real, onlyReal(component.MCO)
	}
	return faults
}

func onRealMCO(scenario, stage string) []Proof {
	return []Proof{on("aws", scenario, stage, Newcomer).withReal(component.MCO)}
}

func drainFaults() []Fault {
	inDrain := func(fixed, unfixed string) upstream.Revert {
		const file = "pkg/controller/drain/drain_controller.go"
		return upstream.Revert{Program: upstream.MachineConfigController, File: file, Fixed: fixed, Unfixed: unfixed}
	}
	uncordoned := onRealMCO("uncordon-during-drain", "drain")
	const (
		afterDrain  = "\tdefault:\n"
		stillClosed = `if now, err := ctrl.kubeClient.CoreV1().Nodes().Get(context.TODO(), name, metav1.GetOptions{}); err != nil {
			return err
		} else if !now.Spec.Unschedulable {
			ctrl.enqueueNode(now)
			return nil
		}
`
	)
	return []Fault{{
		Name:  "mcc-cordons-only-once",
		Cause: "the drain controller does not cordon a node again when it repeats a drain",
		Bugs:  []string{"OCPBUGS-60537"}, Proofs: uncordoned,
		Origin: backporting("e2bd1c041", inDrain(
			"if cordoned := node.Spec.Unschedulable; !(cordoned && isOngoingDrain) {", "if !isOngoingDrain {")),
	}, {
		Name:  "mcc-ends-drain-uncordoned",
		Cause: "the drain controller reports a node as drained although somebody has uncordoned it meanwhile",
		Bugs:  []string{"OCPBUGS-85237"}, Proofs: uncordoned,
		Origin: backporting("25d9c6dc5", inDrain(stillClosed+afterDrain, afterDrain)),
	}}
}

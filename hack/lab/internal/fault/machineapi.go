package fault

import (
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// builtInMachineAPI carries the faults that change what a controller sees, which only the lab's own program can do.
var builtInMachineAPI = onlyStandIn(component.MachineAPI)

// machineAPIReverts are fixes from machine-api-operator's history, each taken out of its real code.
func machineAPIReverts() []Fault {
	without := func(fix, file, fixed, unfixed string) Origin {
		return reverting(fix, upstream.Revert{Program: upstream.MachineAPI, File: file, Fixed: fixed, Unfixed: unfixed})
	}
	onProgram := func(scenario, stage string, victim Victim) []Proof {
		return []Proof{on("aws", scenario, stage, victim).withReal(component.MachineAPI)}
	}
	program := onlyReal(component.MachineAPI)
	return []Fault{{
		Name:  "link-drops-annotations",
		Cause: "the nodelink controller does not copy a Machine's annotations",
		Grade: Real, Carrier: program, Bugs: []string{"OCPBUGS-4566"}, Only: withMachines,
		Origin: without("f1320834e", "pkg/controller/nodelink/nodelink_controller.go", "modNode.Annotations[k] = v", ""),
		Proofs: onProgram("machine-metadata", "machine-link", Newcomer),
	}, {
		Name:  "scale-down-ignores-old-annotation",
		Cause: "the default delete policy does not know the delete annotation by its earlier name",
		Grade: Real, Carrier: program, Bugs: []string{"2109258"}, Only: withMachines,
		Origin: without("4db76a6ed", "pkg/controller/machineset/delete_policy.go",
			" || machine.ObjectMeta.Annotations[oldDeleteNodeAnnotation] != \"\") {\n\t\treturn betterDelete",
			") {\n\t\treturn betterDelete"),
		Proofs: onProgram("scale-down-victim", "removed", Newcomer),
	}, {
		// The failure names a Machine that never had a Node.
		Name:  "health-check-times-out-spot",
		Cause: "a health check's start-up timeout cannot be turned off, so the built-in one deletes a spot Machine that has yet to join",
		Grade: Real, Carrier: program, Bugs: []string{"1939054"}, Only: onlyAWS,
		Origin: without("9d9da40d3", "pkg/controller/machinehealthcheck/machinehealthcheck_controller.go",
			"timeoutForMachineToHaveNode.Seconds() == disabledNodeStartupTimeout.Seconds()", "false"),
		Proofs: onProgram("spot-interruption", "removed", ""),
	}, {
		// There is no Machine to name.
		Name:  "webhook-omits-region",
		Cause: "the webhook does not fill in the AWS region, and then refuses a provider spec without one",
		Grade: Real, Carrier: program, Only: onlyAWS,
		Origin: without("4cd90441c", "pkg/webhooks/machine_webhook.go", "providerSpec.Placement.Region = a.region", ""),
		Proofs: onProgram("minimal-provider-spec", "instance", ""),
	}}
}

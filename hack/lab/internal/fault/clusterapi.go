package fault

import (
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// MirrorForgetsInstance is carried by the stand-in that mirrors Machines into Cluster API.
const MirrorForgetsInstance = "mirror-forgets-instance"

func onClusterAPI(scenario, stage string) Proof {
	return on("aws", scenario, stage, Newcomer).withReal(component.ClusterAPI)
}

// clusterAPIFaults show only on a lab whose workers are Cluster API's.
func clusterAPIFaults() []Fault {
	edited := func(program upstream.Program, file, sound, faulty string) Origin {
		edit := upstream.Revert{Program: program, File: file, Fixed: sound, Unfixed: faulty}
		return Origin{Program: program.Name(), Way: BugPutIn, reverts: []upstream.Revert{edit}}
	}
	carrier := onlyReal(component.ClusterAPI)
	return []Fault{{
		Name:  "cluster-api-abandons-instance",
		Cause: "Cluster API's AWS provider lets a deleted Machine go while its instance still runs",
		Grade: Real, Carrier: carrier, Only: onlyAWS,
		Origin: edited(upstream.ClusterAPIAWS, "controllers/awsmachine_controller.go",
			"case infrav1.InstanceStateTerminated:", "case infrav1.InstanceStateTerminated, infrav1.InstanceStateRunning:"),
		Proofs: []Proof{onClusterAPI("machineset-scale", "removed")},
	}, {
		Name:  "cluster-api-ignores-drain-hook",
		Cause: "Cluster API's machine controller drains a node in spite of a pre-drain hook",
		Grade: Real, Carrier: carrier, Only: onlyAWS,
		Origin: edited(upstream.ClusterAPI, "internal/controllers/machine/machine_controller.go",
			"if annotations.HasWithPrefix(clusterv1.PreDrainDeleteHookAnnotationPrefix, m.Annotations) {", "if false {"),
		Proofs: []Proof{onClusterAPI("drain-respects-budget", "drain")},
	}, {
		Name:  "cluster-api-ignores-health-limit",
		Cause: "Cluster API's health check remediates however many Machines are unhealthy",
		Grade: Real, Carrier: carrier, Only: onlyAWS,
		Origin: edited(upstream.ClusterAPI, "internal/controllers/machinehealthcheck/machinehealthcheck_controller.go",
			"if !remediationAllowed {", "if !remediationAllowed && false {"),
		Proofs: []Proof{onClusterAPI("health-check-brake", "removed")},
	}, {
		Name:  MirrorForgetsInstance,
		Cause: "a Machine's mirror in Cluster API does not name its instance, so the provider launches another once it is in charge",
		Grade: Modelled, Carrier: carrier, Only: onlyAWS,
		Proofs: []Proof{onClusterAPI("authority-moves", "instance")},
	}}
}

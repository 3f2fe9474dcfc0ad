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
		// The fix is the lab's own. Without it, a healthy lab would fail every scenario that judges a drain.
		Name:  "cluster-api-skips-drain",
		Cause: "Cluster API drains no node of a cluster in which it has no control-plane Machine, and OpenShift gives it none",
		Grade: Real, Carrier: carrier, Bugs: []string{"kubernetes-sigs/cluster-api#11552"}, Only: onlyAWS,
		Origin: backporting("", upstream.Revert{
			Program: upstream.ClusterAPI, File: "internal/controllers/machine/machine_controller.go",
			Fixed: "if numControlPlaneMachines == 0 && util.IsControlPlaneMachine(machine) {", Unfixed: "if numControlPlaneMachines == 0 {",
		}),
		Proofs: []Proof{onClusterAPI("machine-replace", "drain"), onClusterAPI("drain-respects-budget", "drain")},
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

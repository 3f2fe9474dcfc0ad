package judge

import (
	"cmp"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/state"
)

// FailedForLostInstance holds once a Machine whose instance is gone is Failed, and says why.
func FailedForLostInstance(machine string) Check {
	return Check{stage.Instance, func(host state.Host) Verdict {
		return failedWithMessage(host.Cluster.Machines[machine], "its instance is gone, yet its Machine has not failed")
	}}
}

// FailedForBadSpec holds once a Machine whose provider spec cannot work is Failed, and says why.
func FailedForBadSpec(machine string) Check {
	return Check{stage.Instance, func(host state.Host) Verdict {
		found := host.Cluster.Machines[machine]
		if found != nil {
			if phase := state.Phase(found); phase == machinev1.PhaseProvisioned || phase == machinev1.PhaseRunning {
				return verdict(Terminal, "a Machine with an invalid provider spec was given an instance", fmt.Sprintf("Machine %s is %s", machine, phase))
			}
			// Failing for lack of room says nothing about the spec.
			if v := Stage(stage.Instance, state.Host{Cluster: host.Cluster, MachineName: machine, Machine: found}); v.Excused {
				return v
			}
		}
		return failedWithMessage(found, "a Machine with an invalid provider spec has not failed")
	}}
}

func failedWithMessage(machine *machinev1.Machine, otherwise string) Verdict {
	switch {
	case leaving(machine):
		return Verdict{Status: Terminal, Cause: "something deleted its Machine before it was seen to fail", Excused: true}
	case state.Phase(machine) != machinev1.PhaseFailed:
		return verdict(Waiting, otherwise, fmt.Sprintf("Machine %s is %s", machine.Name, cmp.Or(state.Phase(machine), "new")), complaintOf(machine))
	case ptr.Deref(machine.Status.ErrorMessage, "") == "":
		return verdict(Terminal, "its Machine has failed without saying why", "Machine "+machine.Name+" has no errorMessage")
	}
	return holds
}

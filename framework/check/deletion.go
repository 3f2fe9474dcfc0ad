package check

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// The checks here look Machines up by name: a replacement may take over the host's name and
// address, and a Machine outlives its Node.

func leaving(machine *machinev1.Machine) bool {
	return machine == nil || machine.DeletionTimestamp != nil
}

func hasCondition(machine *machinev1.Machine, kind machinev1.ConditionType, status corev1.ConditionStatus) bool {
	return state.MachineCondition(machine, kind).Status == status
}

func pastDrain(machine *machinev1.Machine) bool {
	return machine == nil || hasCondition(machine, machinev1.MachineDrained, corev1.ConditionTrue)
}

// Drained holds once the Machine API considers a deleted Machine's node drained.
func Drained(machine string) Check {
	return Check{Stage: stage.Drain, Judge: func(host state.Host) Verdict {
		found := host.Cluster.Machines[machine]
		switch {
		case pastDrain(found):
			return holds
		case !leaving(found):
			return NewFault("machine-not-being-deleted", "its Machine is not being deleted").Unmet(Blocked, "Machine "+machine)
		case host.Node != nil && !state.IsReady(host.Node):
			return NewFault("drain-of-unready-node-stuck", "the drain of a node that is not Ready does not end").
				Unmet(Waiting, "Machine "+machine+" is not Drained", "with no kubelet to confirm it, an evicted pod stays Terminating")
		}
		return NewFault("drain-stuck", "the drain does not end").Unmet(Waiting, "Machine "+machine+" is not Drained")
	}}
}

// Gone is the removed stage for that very Machine and Node, which may be nil, whatever has taken their names.
func Gone(machine string, node *corev1.Node) Check {
	return Check{Stage: stage.Removed, Judge: func(host state.Host) Verdict {
		host.Machine = host.Cluster.Machines[machine]
		if node != nil && host.Node != nil && host.Node.UID != node.UID {
			host.Node = nil
		}
		if host.Machine == nil && host.Node != nil && host.Node.DeletionTimestamp != nil && len(host.Node.Finalizers) > 0 {
			return NewFault("finalizer-keeps-node", "a finalizer keeps the Node after its Machine has gone").
				Unmet(Blocked, "finalizers: "+list(host.Node.Finalizers))
		}
		return Judge(stage.Removed, host)
	}}
}

// WhilePodsEnd stops a check's timeout while somebody else's pod on the node is ending within its grace
// period, which for a router is an hour. Only the pods that are there at first count, so the wait stays bounded.
func WhilePodsEnd(c Check) Check {
	probes := append(slices.Clone(c.Probes), Probe{Name: probed.PodsEndingProbe})
	return Check{Stage: c.Stage, Probes: probes, Judge: func(host state.Host) Verdict {
		v, ending := c.Judge(host), host.Seen.PodsEnding
		// No drain waits for the pods of a node that is not Ready.
		v.Patient = ending != nil && ending.Value && host.Node != nil && state.IsReady(host.Node)
		return v
	}}
}

package judge

import (
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/state"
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

// Spared holds while none of those Machines is being deleted.
func Spared(machines ...string) Check {
	return Check{stage.Removed, func(host state.Host) Verdict {
		for _, name := range machines {
			if leaving(host.Cluster.Machines[name]) {
				return verdict(Terminal, "a Machine that should have stayed was deleted", "Machine "+name+" was deleted")
			}
		}
		return holds
	}}
}

// Chosen holds once the victim is being deleted, and none of the spared Machines is.
func Chosen(victim string, spared ...string) Check {
	return Check{stage.Removed, func(host state.Host) Verdict {
		v := Spared(spared...).Judge(host)
		if v.Met() && !leaving(host.Cluster.Machines[victim]) {
			v = verdict(Hopeless, "the Machine that should go is not being deleted")
		}
		if !v.Met() {
			v.Details = append(v.Details, "the one to go is Machine "+victim)
		}
		return v
	}}
}

// Drained holds once the Machine API considers a deleted Machine's node drained.
func Drained(machine string) Check {
	return Check{stage.Drain, func(host state.Host) Verdict {
		found := host.Cluster.Machines[machine]
		switch {
		case pastDrain(found):
			return holds
		case !leaving(found):
			return verdict(Hopeless, "its Machine is not being deleted", "Machine "+machine)
		case host.Node != nil && !state.IsReady(host.Node):
			return verdict(Waiting, "the drain of a node that is not Ready does not end", "Machine "+machine+" is not Drained",
				"with no kubelet to confirm it, an evicted pod stays Terminating")
		}
		return verdict(Waiting, "the drain does not end", "Machine "+machine+" is not Drained")
	}}
}

// onStaying guards a check of the scenario's pods that nothing has yet asked to leave.
func onStaying(judge func(host state.Host, staying []string) Verdict) Check {
	return Check{stage.Drain, func(host state.Host) Verdict {
		return onObserved(host.Seen.Evictions, func(staying []string) Verdict { return judge(host, staying) })
	}}
}

// Emptied is for a node whose drain has ended: every pod must have been asked to leave.
func Emptied() Check {
	return onStaying(func(_ state.Host, staying []string) Verdict {
		if len(staying) > 0 {
			return verdict(Terminal, "the Machine's deletion went on without evicting its pods", "still there: "+list(staying))
		}
		return holds
	})
}

// HeldByHook holds while a deleted Machine waits for a pre-drain hook, its node and those pods untouched.
func HeldByHook(machine string, pods ...string) Check {
	return onStaying(func(host state.Host, staying []string) Verdict {
		found, evicted := host.Cluster.Machines[machine], state.Missing(pods, staying)
		switch {
		case pastDrain(found) || host.Node == nil || (host.Node.Spec.Unschedulable && !state.CordonedBy(host.Node).IsStranger()):
			return verdict(Terminal, "the drain began in spite of a pre-drain hook", "Machine "+machine+" did not wait", "evicted so far: "+list(evicted))
		case len(evicted) > 0:
			// A drain cordons first. This is not terminal, as the news of that may come after the news of the pod.
			return Verdict{Status: Hopeless, Excused: true, Cause: "somebody else removed the scenario's pod", Details: []string{
				"pod " + list(evicted) + " has gone, and the Machine API has not cordoned the node",
			}}
		case state.Phase(found) != machinev1.PhaseDeleting || !hasCondition(found, machinev1.MachineDrainable, corev1.ConditionFalse):
			return verdict(Waiting, "its Machine does not say that a hook holds its deletion", fmt.Sprintf("Machine %s is %s", machine, state.Phase(found)))
		}
		return holds
	})
}

// BudgetIgnored is the cause when a protected pod has gone.
const BudgetIgnored = "the drain removed a pod in spite of its disruption budget"

// HeldByBudget holds while a drain has evicted every pod but the protected one. The others show
// that evictions are being tried, which the Machine's status does not.
func HeldByBudget(machine, protected string) Check {
	return onStaying(func(host state.Host, staying []string) Verdict {
		switch {
		case !slices.Contains(staying, protected):
			return verdict(Terminal, BudgetIgnored, "pod "+protected)
		case pastDrain(host.Cluster.Machines[machine]):
			return verdict(Terminal, "the drain ended with a protected pod still on the node", "pod "+protected)
		case len(staying) > 1:
			return verdict(Waiting, "the drain has not evicted a pod that nothing protects", list(state.Missing(staying, []string{protected})))
		}
		return holds
	})
}

// Gone is the removed stage for that very Machine and Node, which may be nil, whatever has taken their names.
func Gone(machine string, node *corev1.Node) Check {
	return Check{stage.Removed, func(host state.Host) Verdict {
		host.Machine = host.Cluster.Machines[machine]
		if node != nil && host.Node != nil && host.Node.UID != node.UID {
			host.Node = nil
		}
		if host.Machine == nil && host.Node != nil && host.Node.DeletionTimestamp != nil && len(host.Node.Finalizers) > 0 {
			return verdict(Hopeless, "a finalizer keeps the Node after its Machine has gone", "finalizers: "+list(host.Node.Finalizers))
		}
		return Stage(stage.Removed, host)
	}}
}

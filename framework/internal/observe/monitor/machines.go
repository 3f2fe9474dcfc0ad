package monitor

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const ofARun = "it belongs to a run of nodelife"

func (m *Monitor) machineChanged(before, now *machinev1.Machine, deleted bool) {
	switch {
	case deleted, now.DeletionTimestamp != nil:
		if before != nil && before.DeletionTimestamp == nil {
			m.beginRemoval(now)
		}
	case before == nil:
		m.beginJoin(now)
	}
}

func (m *Monitor) beginJoin(machine *machinev1.Machine) {
	if facts.MakesWindows(machine.Labels) || !facts.HasMachineAPI(m.Platform) {
		return
	}
	e := m.newEpisode("the join", joins, machine.Name, state.OfMachine(machine.Name), joinChecks(check.JoinedStages()))
	if machine.Labels[state.MarkLabel] != "" {
		e.excuse = ofARun
	}
	m.joins[machine.Name] = e
	m.say("", "Machine %s is new", machine.Name)
}

// beginJoinByHand leaves out the certificates, which wait for a person where a host has no Machine.
func (m *Monitor) beginJoinByHand(node *corev1.Node) {
	stages := slices.DeleteFunc(check.JoinedStages(), func(s stage.Stage) bool { return s == stage.ClientCSR || s == stage.ServingCSR })
	target := state.Joining(node.Name, node.CreationTimestamp.Time)
	m.joins[node.Name] = m.newEpisode("the join", joins, node.Name, target, joinChecks(stages))
	m.say("", "%s has registered", node.Name)
}

// specRefused reports whether the provider has refused to make an instance for a Machine, which may be nil, because of its spec.
func specRefused(machine *machinev1.Machine) bool {
	return machine != nil && ptr.Deref(machine.Spec.ProviderID, "") == "" &&
		ptr.Deref(machine.Status.ErrorReason, "") == machinev1.InvalidConfigurationMachineError
}

func joinChecks(stages []stage.Stage) (checks []check.Check) {
	for _, s := range stages {
		checks = append(checks, adapt(ofMember(s), func(host state.Host, v check.Verdict) check.Verdict {
			switch {
			case host.Node == nil && specRefused(host.Machine) && !v.Inconclusive:
				return check.NewFault("others-spec-refused", "somebody gave its Machine a spec that the provider refuses").
					CouldNotTest(v.Status, v.Details...)
			case host.Node != nil && facts.IsUpdating(host.Node) && (s == stage.Ready || s == stage.MachineConfig):
				v.Patient = true // Its update is judged by itself.
			}
			return v
		}))
	}
	return checks
}

// joinOf returns the key of a host's join, or "" if it is not joining.
func (m *Monitor) joinOf(host state.Host) string {
	for _, key := range []string{host.MachineName, host.Name} {
		if m.joins[key] != nil {
			return key
		}
	}
	return ""
}

func (m *Monitor) beginRemoval(machine *machinev1.Machine) {
	if facts.MakesWindows(machine.Labels) || !facts.HasMachineAPI(m.Platform) {
		return
	}
	name, node := machine.Name, m.cluster.Nodes[state.NodeRef(machine)]
	if node != nil {
		name = node.Name
	}
	for _, key := range []string{machine.Name, name} {
		if m.joins[key] != nil {
			m.overtakeJoin(key)
		}
	}
	if d := m.disruptions[state.NodeRef(machine)]; d != nil {
		m.overtakeDisruption(d)
	}
	// A watch sees no pods, so it cannot tell whose budget or grace period a drain waits for. A hook or a finalizer has an owner too.
	drained := adapt(check.Drained(machine.Name), func(_ state.Host, v check.Verdict) check.Verdict {
		v.Patient = true
		return v
	})
	gone := adapt(check.Gone(machine.Name, node), func(host state.Host, v check.Verdict) check.Verdict {
		left := host.Cluster.Machines[machine.Name]
		hooked := left != nil && len(left.Spec.LifecycleHooks.PreTerminate) > 0
		heldByFinalizer := host.Node != nil && host.Node.DeletionTimestamp != nil
		v.Patient = hooked || heldByFinalizer
		return v
	})
	target := state.OfMachine(machine.Name)
	if node != nil {
		target = state.Existing(node)
	}
	e := m.newEpisode("the removal", leaves, name, target, []check.Check{drained, gone})
	if machine.Labels[state.MarkLabel] != "" {
		e.excuse = ofARun
	}
	m.removals[machine.Name] = e
}

// overtakeJoin ends the join of a host that is being removed. The ruling on the deletion says whether the join has failed.
func (m *Monitor) overtakeJoin(key string) {
	m.overtake(m.joins[key], joins)
	m.end(m.joins[key])
	delete(m.joins, key)
}

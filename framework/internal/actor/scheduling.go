package actor

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// cordonOrDrain attributes a cordon or a drain request. The product has a reason for one only during an update or a removal.
func (s story) cordonOrDrain() *Attribution {
	written := s.written("it was cordoned")
	if s.change.What == journal.Drain {
		written = s.written("its drain was asked for")
	}
	switch {
	case written.Actor == Product, written.Actor == Unknown, s.change.LeavingClusterAPI:
		return cmp.Or(firstOf(s.removal, s.update, s.anotherRun), written)
	case written.Actor == Person:
		return cmp.Or(s.remediation(), written)
	}
	return written
}

// maintenanceTaint comes with the cordon for a person's NodeMaintenance.
const maintenanceTaint = "medik8s.io/drain"

func isRemediationTaint(key string) bool {
	return key == corev1.TaintNodeOutOfService || (strings.Contains(key, "medik8s.io/") && key != maintenanceTaint)
}

// productAdded reports whether the product itself added a taint. An autoscaler's or a remediation's taint then explains nothing.
func (s story) productAdded(key string) bool {
	entry := s.taintEntry(key)
	return entry != nil && state.Writer(entry.By).IsProduct()
}

func (s story) taint() *Attribution {
	key, written := s.change.Value, s.written("it was tainted")
	switch byProduct := written.Actor == Product; {
	case written.Actor == Suite:
		return written
	case key == state.MarkLabel:
		return s.own(Suite, ByItself, "it belongs to a run of nodelife")
	case !byProduct && key == facts.AutoscalerRemovalTaint:
		return s.own(Autoscaler, Removal, byAutoscaler)
	case !byProduct && key == facts.AutoscalerCandidateTaint:
		return s.own(Autoscaler, ByItself, "the cluster autoscaler has found it unneeded")
	case !byProduct && isRemediationTaint(key):
		return s.own(Remediation, Maintenance, "it is being remediated")
	case !byProduct && written.Actor != Unknown:
		return written
	}
	if answer := firstOf(s.configuredTaint, s.systemTaint, s.anotherRun); answer != nil {
		return answer
	}
	if !s.change.Joining {
		return written
	}
	// A new node may be kept free of pods until something on it has started.
	node, gone := s.node()
	if !facts.HasTaint(node, key) {
		return s.own(s.owner(), Join, "the taint was lifted once the node had joined")
	}
	written.Provisional = !gone
	return written
}

// configuredTaint finds a taint that somebody has configured, as in a Machine's spec, and that the product only copies to the Node.
func (s story) configuredTaint() *Attribution {
	key := s.change.Value
	machine := cmp.Or(s.cluster.Machines[s.change.Machine], s.cluster.DeletedMachines[s.change.Machine])
	isRole := strings.HasPrefix(key, state.RolePrefix)
	switch {
	case machine != nil && slices.ContainsFunc(machine.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key }):
		return s.own(s.owner(), ByItself, "its Machine lists the taint")
	case isRole && s.change.ControlPlane:
		return s.own(Person, ByItself, "the control plane is set to take no workloads")
	case !isRole && s.change.Joining && s.change.By == "kubelet":
		return s.own(Person, Join, "its kubelet is configured to register with the taint")
	case strings.HasPrefix(key, "node.cluster.x-k8s.io/") && strings.HasPrefix(s.change.By, "cluster-api-"):
		return s.own(Person, ByItself, "Cluster API is replacing its Machine")
	}
	return nil
}

// systemTaint is for the taints with which the product mirrors a rollout or a condition.
func (s story) systemTaint() *Attribution {
	switch s.change.Value {
	case facts.UpdateTaint:
		return firstOf(s.update, s.queued)
	case corev1.TaintNodeNetworkUnavailable:
		lapse := *s.change
		lapse.What = journal.Lapse
		return story{s.cluster, s.journal, &lapse}.unwritten()
	case corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure:
		return cmp.Or(firstOf(s.removal, s.anotherRun, s.update),
			s.own(Unknown, ByItself, "the kubelet reports pressure, which anybody's pods can cause"))
	}
	return nil
}

// Tolerable returns the keys of the taints that are no fault on a host which should take an ordinary pod:
// the run's own, which may yet come, its Machine's, and other people's.
func Tolerable(host state.Host) []string {
	keys := []string{state.MarkLabel}
	if host.Node == nil {
		return keys
	}
	for _, taint := range host.Node.Spec.Taints {
		if facts.IsSystemTaint(taint) || slices.Contains(keys, taint.Key) {
			continue
		}
		if Of(host.Cluster, StandingTaint(host, taint.Key)).Actor != Product {
			keys = append(keys, taint.Key)
		}
	}
	return keys
}

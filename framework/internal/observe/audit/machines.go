package audit

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// isClusterAPI goes by the namespace, as the Machine API's Machines are read in their own one only.
func isClusterAPI(machine *machinev1.Machine) bool {
	return machine.Namespace != "" && machine.Namespace != state.MachineNamespace
}

// metadataCopied finds labels and taints that a Machine asks for and its Node lacks. The nodelink controller puts
// them back whenever either changes. Values are not compared, as an Insights archive hides them.
func (a *auditor) metadataCopied(host state.Host) check.Verdict {
	machine, node := host.Machine, host.Node
	if machine == nil || state.NodeRef(machine) != node.Name {
		return check.Met()
	}
	var details []string
	if labels := state.Missing(slices.Sorted(maps.Keys(machine.Spec.Labels)), slices.Collect(maps.Keys(node.Labels))); len(labels) > 0 {
		details = append(details, "the Node lacks the labels "+strings.Join(labels, ", "))
	}
	for _, taint := range machine.Spec.Taints {
		if !slices.ContainsFunc(node.Spec.Taints, func(has corev1.Taint) bool { return has.MatchTaint(&taint) }) {
			details = append(details, "the Node lacks the taint "+taint.ToString())
		}
	}
	if len(details) == 0 {
		return check.Met()
	}
	registered := node.CreationTimestamp.Time
	edited := a.MachineEdited[machine.Name]
	fault := check.NewFault("metadata-not-copied", "the Machine's labels or taints have not reached its Node")
	verdict := dated(check.Waiting, fault, details, registered, facts.TimeOf(machine.Status.LastUpdated), edited)
	if edited.IsZero() {
		return verdict
	}
	return a.bound(stage.MachineLink, verdict, limit{"they were due", facts.Latest(registered, edited), a.outer(stage.MachineLink)})
}

// judgeMachineSets finds the sets for which too few Machines exist. A Machine that exists is judged as a host.
func (a *auditor) judgeMachineSets() {
	if a.Cluster.Lacks(state.Machines) || !facts.HasMachineAPI(a.Cluster.Platform) {
		return
	}
	for _, set := range state.Sorted(a.MachineSets) {
		wanted := ptr.Deref(set.Spec.Replicas, 1)
		isMirror := set.Spec.AuthoritativeAPI == machinev1.MachineAuthorityClusterAPI && !state.ByClusterAPI(set)
		// The set and its Machines are not read at one instant, so both must say that it is short.
		if set.Status.Replicas >= wanted || set.DeletionTimestamp != nil || isMirror {
			continue
		}
		if _, ours := set.Labels[state.MarkLabel]; (ours && a.ignoresRuns) || a.runs.mayUse(set) {
			continue
		}
		has, leaving, changed := a.membersOf(set)
		if has >= wanted {
			continue
		}
		verdict := check.NewFault("machineset-lacks-machines", "the MachineSet has fewer Machines than its replicas").
			Unmet(check.Waiting,
				fmt.Sprintf("MachineSet %s wants %d and has %d", set.Name, wanted, has), ptr.Deref(set.Status.ErrorMessage, ""))
		if set.Status.ObservedGeneration < set.Generation {
			verdict.Details = append(verdict.Details, "its controller has not seen its last change")
		}
		if edited := a.SetEdited[set.Name]; !edited.IsZero() {
			verdict.Since = facts.Latest(edited, changed)
			// Each Machine that has just begun to go accounts for one that is missing, and for no more.
			if has+leaving < wanted {
				verdict = a.bound(stage.Instance, verdict, limit{"it was scaled", edited, a.outer(stage.Instance)})
			}
		}
		item := newItem(stage.Instance, state.Host{}, verdict)
		item.MachineSet = set.Name
		a.file(item, clusterapi.DescribeCommand(state.ByClusterAPI(set), "machinesets", set.Name))
	}
}

// membersOf counts a set's Machines that are staying and those that are leaving, and says when one last came or began to go.
func (a *auditor) membersOf(set *machinev1.MachineSet) (staying, leaving int32, changed time.Time) {
	for _, machine := range a.Cluster.Machines {
		if state.Selects(&set.Spec.Selector, machine.Labels) {
			changed = facts.Latest(changed, machine.CreationTimestamp.Time, facts.TimeOf(machine.DeletionTimestamp))
			if machine.DeletionTimestamp == nil {
				staying++
			} else {
				leaving++
			}
		}
	}
	return staying, leaving, changed
}

package store

import (
	"cmp"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// deleteAnnotations mark the Machine that a scale-down is to take. The autoscaler has used both.
var deleteAnnotations = []string{"machine.openshift.io/delete-machine", "machine.openshift.io/cluster-api-delete-machine"}

func followMachine(c *state.Cluster, before, now *machinev1.Machine, event Event) bool {
	c.HasClusterAPI = c.HasClusterAPI || state.ByClusterAPI(now)
	if event.Deleted {
		c.DeletedMachines[now.Name] = now
	}
	wasStaying := before == nil || before.DeletionTimestamp == nil
	if !c.Journal.Open || !wasStaying || (now.DeletionTimestamp == nil && !event.Deleted) || facts.MakesWindows(now.Labels) {
		return false
	}
	host := c.Find(state.OfMachine(now.Name))
	host.Machine, host.Node = now, cmp.Or(host.Node, c.Nodes[state.NodeRef(now)])
	entry := About(journal.MachineDeletion, host)
	entry.Stamp = facts.TimeOf(now.DeletionTimestamp)
	entry.Detail = "Machine " + now.Name
	entry.Failed = state.Phase(cmp.Or(before, now)) == machinev1.PhaseFailed
	entry.Surplus = event.NearOutage && entry.UID == "" && state.NodeRef(now) == "" && isSurplus(c, now)
	entry.Unseen = event.Listed && event.NearOutage
	if i := slices.IndexFunc(deleteAnnotations, func(key string) bool { return now.Annotations[key] != "" }); i >= 0 {
		entry.Value = deleteAnnotations[i]
		entry.By = string(state.WriterOf(now, "f:metadata", "f:annotations", "f:"+entry.Value))
	}
	for _, check := range state.Sorted(c.HealthChecks) {
		// The phase of a Machine that is being deleted no longer says that it had failed.
		if facts.WouldRemediate(check, cmp.Or(before, now), host.Node, cmp.Or(entry.Stamp, entry.At)) {
			entry.HealthCheck = check.Name
		}
	}
	c.Journal.Add(entry)
	return false
}

// isSurplus reports whether a Machine's set has all its replicas in its other Machines.
func isSurplus(c *state.Cluster, machine *machinev1.Machine) bool {
	set := c.MachineSets[machine.Labels[state.MachineSetLabel]]
	if set == nil {
		return false
	}
	others := 0
	for _, other := range c.Machines {
		if other.Name != machine.Name && other.DeletionTimestamp == nil && other.Labels[state.MachineSetLabel] == set.Name {
			others++
		}
	}
	return others >= int(ptr.Deref(set.Spec.Replicas, 1))
}

func followMachineSet(c *state.Cluster, before, now *machinev1.MachineSet, event Event) bool {
	if !c.Journal.Open || before == nil || before.DeletionTimestamp != nil {
		return false
	}
	was, is := int(ptr.Deref(before.Spec.Replicas, 1)), int(ptr.Deref(now.Spec.Replicas, 1))
	entry := journal.Entry{
		What: journal.ScaleDown, At: c.Clock(), Set: now.Name, Count: was - is, By: string(state.WriterOf(now, "f:spec", "f:replicas")),
		Situation: journal.Situation{Mark: now.Labels[state.MarkLabel]},
	}
	if event.Deleted || now.DeletionTimestamp != nil {
		entry.Deleted, entry.Count, entry.By = true, was, ""
	}
	if entry.Deleted || entry.Count > 0 {
		c.Journal.Add(entry)
	}
	return false
}

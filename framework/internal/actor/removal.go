package actor

import (
	"cmp"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

const (
	byAutoscaler = "the cluster autoscaler removed it"
	bySpotMarket = "it was a spot instance"
)

// removal finds a removal of the host that had begun before the change.
// A removal that began afterwards may be a controller's reaction to the change, and so does not explain it.
func (s story) removal() *Attribution {
	deletion := last(s.all(func(e *journal.Entry) bool {
		return e.What == journal.MachineDeletion && s.change.Machine != "" && e.Machine == s.change.Machine
	}))
	if deletion != nil && s.follows(deletion) {
		return s.partOf(Removal, deletion)
	}
	if s.change.LeavingClusterAPI && s.change.Machine == "" {
		// The Machine is in the management cluster. A scale-down or the upgrade of a NodePool is the usual reason.
		return s.own(Person, Removal, "Cluster API is removing it")
	}
	return s.autoscalersTaint()
}

// follows reports whether the change came after a Machine's deletion. The two are heard of through different watches.
func (s story) follows(deletion *journal.Entry) bool {
	heardLater := deletion.Seq < s.change.Seq
	switch {
	case (isMachineController(s.change.CordonedBy) || s.change.LeavingClusterAPI) && s.mayPrecede(deletion):
		return true // That controller cordons a node only once its Machine has been deleted.
	case !s.change.Stamp.IsZero() && !deletion.Stamp.IsZero():
		// A kubelet dates its own condition, by a clock that may be behind.
		return s.change.Stamp.After(deletion.Stamp) || (heardLater && !s.change.Unseen)
	}
	// The controller also deletes a Node that it had no need to cordon. A health check deletes a Machine in answer to a missing Node.
	mayOvertake := s.change.Unseen || (s.change.What == journal.NodeDeletion && deletion.HealthCheck == "")
	return heardLater || (mayOvertake && s.mayPrecede(deletion))
}

func isMachineController(manager string) bool {
	return strings.HasPrefix(manager, "machine-controller") || strings.HasPrefix(manager, "cluster-api-")
}

func (s story) autoscalersTaint() *Attribution {
	if !slices.Contains(s.change.Taints, facts.AutoscalerRemovalTaint) || s.productAdded(facts.AutoscalerRemovalTaint) {
		return nil
	}
	return s.own(Autoscaler, Removal, byAutoscaler)
}

// spotLoss finds the lapse or the deletion of a spot instance that has gone for good.
func (s story) spotLoss() *Attribution {
	machine := s.cluster.Machines[s.change.Machine]
	failed := machine != nil && state.Phase(machine) == machinev1.PhaseFailed
	gone := failed || len(s.later(journal.MachineDeletion, journal.NodeDeletion)) > 0
	switch {
	case !s.change.Spot:
	case s.change.What == journal.Lapse && gone && s.stillDown(), s.change.What == journal.NodeDeletion && s.change.Down:
		return s.own(SpotMarket, Removal, bySpotMarket)
	}
	return nil
}

func (s story) machineDeletion() *Attribution {
	answer := firstOf(s.step, s.autoscalersTaint, s.scaleDown, s.anotherRun, s.markedForDeletion, s.replacement, s.maintenance, s.surplus)
	if answer == nil {
		return s.own(Unknown, Removal,
			"Machine %s was deleted, and neither a scale-down nor a health check had asked for that", s.change.Machine)
	}
	if answer.Course == ByItself {
		answer.Course = Removal
	}
	return answer
}

// replacement finds a MachineHealthCheck's reason to delete a Machine. A spot Machine's deletion is put down to the spot market,
// unless a health check deleted a Machine that had neither joined nor failed.
func (s story) replacement() *Attribution {
	switch {
	case s.change.Spot && (s.change.UID != "" || s.change.Failed || s.change.HealthCheck == ""):
		return s.own(SpotMarket, Removal, bySpotMarket)
	case s.change.HealthCheck != "":
		return s.own(Remediation, Removal,
			"MachineHealthCheck %s had a reason to delete Machine %s", s.change.HealthCheck, s.change.Machine)
	}
	return nil
}

// surplus knows what follows a restart of the API. Until its cache has caught up, the MachineSet controller
// makes another Machine every ten seconds. It then deletes those that are too many.
func (s story) surplus() *Attribution {
	if !s.change.Surplus {
		return nil
	}
	return s.own(Unknown, Surplus,
		"it had no Node yet, and an outage had left its MachineSet %s with more Machines than replicas", s.change.Set)
}

// markedForDeletion is for a watch that may not read MachineSets, or that missed the scale-down.
func (s story) markedForDeletion() *Attribution {
	if s.change.Value == "" {
		return nil
	}
	return s.written("its Machine was marked for a scale-down")
}

// scaleDownLasts is how long a MachineSet's controller may take to act on its replicas.
const scaleDownLasts = 10 * time.Minute

// scaleDown finds a scale-down of the Machine's set that earlier deletions have not used up.
func (s story) scaleDown() *Attribution {
	ofSet := func(what journal.What) []*journal.Entry {
		return s.all(func(e *journal.Entry) bool {
			sameSet := s.change.Set != "" && e.Set == s.change.Set
			return e.What == what && sameSet && s.change.At.Sub(e.At) < scaleDownLasts && s.mayPrecede(e)
		})
	}
	var owed []*journal.Entry
	for _, entry := range ofSet(journal.ScaleDown) {
		if entry.Deleted {
			return s.own(s.owner(), Removal, "its MachineSet %s was deleted", entry.Set) // No controller deletes a MachineSet.
		}
		owed = append(owed, slices.Repeat([]*journal.Entry{entry}, entry.Count)...)
	}
	for _, deletion := range ofSet(journal.MachineDeletion) {
		if deletion.Seq < s.change.Seq && len(owed) > 0 && (story{s.cluster, s.journal, deletion}).mayPrecede(owed[0]) {
			owed = owed[1:]
		}
	}
	if len(owed) == 0 {
		return nil
	}
	// A scale to zero through the scale subresource leaves no field manager, and nor do later scales.
	// Only people and autoscalers write through that subresource.
	by := state.Writer(cmp.Or(owed[0].By, "the scale subresource"))
	// A scale-down takes the Machine that is marked. If the product or an autoscaler has marked it, the choice is theirs.
	if marked := s.markedForDeletion(); marked != nil && (marked.Actor == Product || marked.Actor == Autoscaler) {
		return marked
	}
	return s.own(OfWriter(by), Removal, "its MachineSet %s was scaled down with %s", s.change.Set, by)
}

package check

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Invariant must hold of every node that a disruptive scenario was not given, unless the scenario waives it.
type Invariant struct {
	// Name is what a scenario waives it by.
	Name string
	// Stage is where a breach is reported.
	Stage stage.Stage
	// Judge compares a host as it was before the scenario with the same host now. Only now has a Cluster.
	// If the Node has been deleted, now has none.
	Judge func(before, now state.Host) Verdict
}

// The built-in invariants.
var (
	// StaysReady is broken by a node that stopped being Ready, however briefly.
	StaysReady = Invariant{"stays-ready", stage.Ready, func(before, now state.Host) Verdict {
		if nodeGone(before, now) || rebooted(before, now) {
			return notApplicable
		}
		return stayedReady(now.Node, private.Of(&now).NotReadyEvents[len(private.Of(&before).NotReadyEvents):])
	}}
	// NotRebooted is broken by a node with a new boot ID.
	NotRebooted = Invariant{"not-rebooted", stage.Identity, func(before, now state.Host) Verdict {
		if rebooted(before, now) {
			return Unmet(Terminal, "a bystander rebooted",
				fmt.Sprintf("boot ID was %s, is %s", before.Node.Status.NodeInfo.BootID, now.Node.Status.NodeInfo.BootID))
		}
		return notApplicable
	}}
	// NotRemoved is broken by the deletion of a Node or its Machine.
	NotRemoved = Invariant{"not-removed", stage.Removed, func(before, now state.Host) Verdict {
		if nodeGone(before, now) {
			return Unmet(Terminal, "a bystander's Node was deleted")
		}
		if now.Machine != nil && now.Machine.DeletionTimestamp != nil {
			return Unmet(Terminal, "a bystander's Machine was deleted", "Machine "+now.Machine.Name)
		}
		return notApplicable
	}}
	// ReachesServices is broken by a node whose host network has lost the kubernetes Service.
	// The suite requests that Service from every node for it, before the scenario and after.
	ReachesServices = Invariant{"reaches-services", stage.ServiceNetwork, func(_, now state.Host) Verdict {
		return Judge(stage.ServiceNetwork, now)
	}}
)

func nodeGone(before, now state.Host) bool { return now.Node == nil || now.Node.UID != before.Node.UID }

func rebooted(before, now state.Host) bool {
	return !nodeGone(before, now) && now.Node.Status.NodeInfo.BootID != before.Node.Status.NodeInfo.BootID
}

// stayedReady does not blame a scenario for what an outage of the API explains: the control plane
// gives up on a node whose heartbeats it cannot see. A kubelet that says "not ready" has its own reason.
func stayedReady(node *corev1.Node, events []tracked.NotReadyEvent) Verdict {
	if len(events) == 0 {
		return notApplicable
	}
	const cause = "a bystander stopped being Ready"
	unexplained := slices.IndexFunc(events, func(event tracked.NotReadyEvent) bool {
		return !event.NearOutage || event.Condition.Status == corev1.ConditionFalse
	})
	details := []string{describeEvent(events[max(0, unexplained)].Condition), labelled("now", state.ReadyCondition(node).Message)}
	switch {
	case unexplained >= 0:
		return Unmet(Terminal, cause, details...)
	case !state.IsReady(node): // If the outage was all, it comes back.
		return Unmet(Waiting, cause, details...)
	}
	return Verdict{Status: Terminal, Inconclusive: true, Cause: cause + " around an outage of the API", Details: details}
}

func describeEvent(condition corev1.NodeCondition) string {
	at := condition.LastTransitionTime.UTC().Format(time.RFC3339)
	if condition.Status == corev1.ConditionTrue {
		return "it became Ready again at " + at + ", while out of sight"
	}
	return labelled(fmt.Sprintf("Ready became %s at %s", condition.Status, at), condition.Message)
}

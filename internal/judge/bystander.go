package judge

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/state"
)

// Undisturbed judges a node that nothing should have happened to since it was as the host's
// Former, and had lapsed that many times.
func Undisturbed(lapsesBefore int) []Check {
	gone := func(host state.Host) bool { return host.Node == nil || host.Node.UID != host.Former.UID }
	rebooted := func(host state.Host) bool {
		return !gone(host) && host.Node.Status.NodeInfo.BootID != host.Former.Status.NodeInfo.BootID
	}
	return []Check{
		{stage.Ready, func(host state.Host) Verdict {
			if gone(host) || rebooted(host) {
				return notApplicable
			}
			return stayedReady(host.Node, host.Cluster.Lapses[host.Node.UID][lapsesBefore:])
		}},
		{stage.Identity, func(host state.Host) Verdict {
			if rebooted(host) {
				return verdict(Terminal, "a bystander rebooted",
					fmt.Sprintf("boot ID was %s, is %s", host.Former.Status.NodeInfo.BootID, host.Node.Status.NodeInfo.BootID))
			}
			return notApplicable
		}},
		{stage.Removed, func(host state.Host) Verdict {
			if gone(host) {
				return verdict(Terminal, "a bystander's Node was deleted")
			}
			if host.Machine != nil && host.Machine.DeletionTimestamp != nil {
				return verdict(Terminal, "a bystander's Machine was deleted", "Machine "+host.Machine.Name)
			}
			return notApplicable
		}},
	}
}

// stayedReady does not blame a scenario for what an outage of the API explains: the control plane
// gives up on a node whose heartbeats it cannot see. A kubelet that says "not ready" has its own reason.
func stayedReady(node *corev1.Node, lapses []state.Lapse) Verdict {
	if len(lapses) == 0 {
		return notApplicable
	}
	const cause = "a bystander stopped being Ready"
	unexplained := slices.IndexFunc(lapses, func(lapse state.Lapse) bool {
		return !lapse.NearOutage || lapse.Condition.Status == corev1.ConditionFalse
	})
	details := []string{describeLapse(lapses[max(0, unexplained)].Condition), labelled("now", state.ReadyCondition(node).Message)}
	switch {
	case unexplained >= 0:
		return verdict(Terminal, cause, details...)
	case !state.IsReady(node): // If the outage was all, it comes back.
		return verdict(Waiting, cause, details...)
	}
	return Verdict{Status: Terminal, Excused: true, Cause: cause + " around an outage of the API", Details: details}
}

func describeLapse(condition corev1.NodeCondition) string {
	at := condition.LastTransitionTime.UTC().Format(time.RFC3339)
	if condition.Status == corev1.ConditionTrue {
		return "it became Ready again at " + at + ", while out of sight"
	}
	return labelled(fmt.Sprintf("Ready became %s at %s", condition.Status, at), condition.Message)
}

package judge

import (
	"fmt"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/state"
)

// Undisturbed judges a node that nothing should have happened to since it was as the host's
// Former, and had lapsed that many times. What has happened cannot be undone, so it never waits.
func Undisturbed(lapsesBefore int) []Check {
	gone := func(host state.Host) bool { return host.Node == nil || host.Node.UID != host.Former.UID }
	rebooted := func(host state.Host) bool {
		return !gone(host) && host.Node.Status.NodeInfo.BootID != host.Former.Status.NodeInfo.BootID
	}
	return []Check{
		{stage.Ready, func(host state.Host) Verdict {
			if !gone(host) && !rebooted(host) && host.Cluster.Lapses[host.Node.UID] > lapsesBefore {
				return verdict(Terminal, "a bystander stopped being Ready", labelled("now", state.ReadyCondition(host.Node).Message))
			}
			return notApplicable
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
			return notApplicable
		}},
	}
}

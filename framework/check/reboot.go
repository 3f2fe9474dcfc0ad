package check

import (
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// NewBoot holds once the host's Node reports another boot ID than the given one.
// It belongs to the boot stage, whose timeout allows for a physical host's firmware.
func NewBoot(before string) Check {
	return Check{Stage: stage.Boot, Judge: OnNode(func(host state.Host) Verdict {
		if host.Node.Status.NodeInfo.BootID != before {
			return holds
		}
		return NewFault("no-new-boot", "the host has not reported a new boot").
			Unmet(Waiting,
				"its Node still has boot ID "+before,
				"the host is down, or its kubelet did not start or now has another host name",
				ProviderView(host))
	})}
}

package check

import (
	"context"
	"fmt"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// hostFaults give each part a code of its own, so that a bug in one is not taken for a bug in another.
var hostFaults = map[probed.Part]Fault{
	probed.File:           NewFault("disk-differs-from-config", "a file on the host is not as its config says"),
	probed.SystemdUnit:    NewFault("unit-differs-from-config", "a systemd unit on the host is not as its config says"),
	probed.SSHKeys:        NewFault("ssh-keys-differ-from-config", "the host's SSH keys are not those of its config"),
	probed.Password:       NewFault("password-differs-from-config", "the host's password is not that of its config"),
	probed.KernelArgument: NewFault("kernel-arguments-differ-from-config", "the host's kernel arguments are not those of its config"),
	probed.Extension:      NewFault("extensions-differ-from-config", "the host's extensions are not those of its config"),
	probed.KernelType:     NewFault("kernel-type-differs-from-config", "the host does not run the type of kernel that its config names"),
	probed.BootedImage:    NewFault("booted-image-differs-from-config", "the host has not booted the image that its config names"),
}

// HostConfig is the host-config stage with its probe. A scenario gets it through Worker.AwaitHostConfig.
func HostConfig(look func(context.Context, Access) (probed.HostConfig, error)) Check {
	ask := func(ctx context.Context, access Access, _ state.Host) (any, error) { return look(ctx, access) }
	return Check{Stage: stage.HostConfig, Judge: OnNode(hostConfig), Probes: []Probe{{Name: probed.HostConfigProbe, Ask: ask}}}
}

func hostConfig(host state.Host) Verdict {
	return onObserved(Finding[probed.HostConfig](host, probed.HostConfigProbe), func(found probed.HostConfig) Verdict {
		if len(found.Wrong) == 0 {
			return holds
		}
		// The scenario's pool has the worker pool's MachineConfigs too, and anybody may change those.
		if desired := host.Node.Annotations[state.DesiredConfig]; desired != "" && desired != found.Wanted && desired != found.Other {
			return NewFault("third-config-given", "the node was given yet another config before its host had been checked").
				CouldNotTest(Terminal, "desiredConfig is "+desired)
		}
		var details []string
		for _, wrong := range found.Wrong {
			details = append(details, wrong.Subject+" "+wrong.Detail)
		}
		details = append(details, fmt.Sprintf("the host should be as %s says, where that differs from %s", found.Wanted, found.Other))
		// Not terminal: a daemon that is failing writes and rolls back again and again, and the look may have come in between.
		return hostFaults[found.Wrong[0].Part].Unmet(Blocked, details...)
	})
}

package fault

import (
	"context"
	"fmt"
	"os"

	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// hostFlaw is something wrong with the operating system of a worker that first boots under a fault.
type hostFlaw struct {
	// before is a script that runs whenever the kubelet is about to start. It has the host's
	// settings, may ask "rebooted" or "joined", and may call "node_ip ADDRESSES".
	before string
	// unit is added to kubelet.service, and units beside it.
	unit  string
	units []ignition.Unit
	// undo is a script that reverses what before did, apart from the host name and node_ip.
	undo string
}

const flawPrelude = `set -eu
. /etc/lab/host.env
first=/var/lib/%[1]s.first-boot now=$(</proc/sys/kernel/random/boot_id)
[[ -e $first ]] || echo "$now" >"$first"
rebooted() { [[ $(<"$first") != "$now" ]]; }
joined() { [[ -e /var/lib/kubelet/pki/kubelet-client-current.pem ]]; }
node_ip() { echo "KUBELET_HOST_FLAGS=--node-ip=$1" >/run/%[1]s.env; }
`

const flawDropin = `[Service]
EnvironmentFile=-/run/%[1]s.env
ExecStartPre=/usr/bin/bash /etc/lab/%[1]s.sh
`

// Until it is reloaded, systemd still lists the drop-in of a host that had the flaw.
const flawCure = `[[ $(systemctl show --property=DropInPaths kubelet.service 2>&1) == *%s* ]] || exit 0
%s
hostname --file /etc/hostname && systemctl daemon-reload && systemctl restart --no-block kubelet.service`

// in returns the fault with the hooks that put the flaw on new workers and take it off again.
func (h hostFlaw) in(f Fault) Fault {
	var config ignition.Config
	config.AddFile("/etc/lab/"+f.Name+".sh", []byte(fmt.Sprintf(flawPrelude, f.Name)+h.before+"\n"))
	config.Systemd.Units = append([]ignition.Unit{{
		Name: "kubelet.service", Dropins: []ignition.Dropin{{Name: f.Name + ".conf", Contents: fmt.Sprintf(flawDropin, f.Name) + h.unit}},
	}}, h.units...)
	f.OnFirstBoot = func(host *hardware.Host, first *ignition.Config) {
		if host.Pool() != machineconfig.Master {
			first.Merge(config)
		}
	}
	f.OnClear = func(ctx context.Context, lab Lab) error {
		erase := func(disk *os.Root) error { return ignition.Config{}.Apply(disk, config) }
		return lab.onWorkers(ctx, erase, "bash", "-c", fmt.Sprintf(flawCure, f.Name, h.undo))
	}
	return f
}

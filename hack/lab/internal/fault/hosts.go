package fault

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// onWorkers edits the disk of every installed worker, then runs a command on those that are running.
// The control-plane node of a small cluster is a worker too.
func (l Lab) onWorkers(ctx context.Context, edit func(disk *os.Root) error, command ...string) error {
	var errs []error
	for _, host := range l.Rack.Hosts() {
		if !host.Installed() || (host.Pool() == machineconfig.Master && !l.Topology.IsSmall()) {
			continue
		}
		disk, err := host.Disk()
		if err == nil {
			err = errors.Join(edit(disk), disk.Close())
		}
		if err == nil && host.Booted() {
			err = host.Run(ctx, command...)
		}
		// A host that has gone down meanwhile has the change on its disk, or no disk.
		if host.Booted() {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

// serviceDrop is a firewall table that drops packets to the service network before
// kube-proxy's rules see them. It is kept on disk, so that a reboot does not cure it.
type serviceDrop struct {
	table string
	hooks []string
}

func (d serviceDrop) config() ignition.Config {
	var rules string
	for _, hook := range d.hooks {
		rules += fmt.Sprintf("chain %s { type filter hook %[1]s priority raw; ip daddr %s drop; }\n", hook, provider.ServiceNetwork)
	}
	var config ignition.Config
	config.AddFile(d.file(), fmt.Appendf(nil, "table ip %s {\n%s}\n", d.table, rules))
	return config
}

func (d serviceDrop) file() string { return path.Join("/etc/nftables", d.table+".nft") }

func (d serviceDrop) install(host *hardware.Host, config *ignition.Config) {
	if host.Pool() != machineconfig.Master {
		config.Merge(d.config())
	}
}

func (d serviceDrop) add(ctx context.Context, lab Lab) error {
	write := func(disk *os.Root) error { return d.config().Apply(disk, ignition.Config{}) }
	return lab.onWorkers(ctx, write, "nft", "--file", d.file())
}

func (d serviceDrop) remove(ctx context.Context, lab Lab) error {
	erase := func(disk *os.Root) error { return ignition.Config{}.Apply(disk, d.config()) }
	// Adding first makes the deletion succeed where there was no table.
	return lab.onWorkers(ctx, erase, "nft", fmt.Sprintf("add table ip %s; delete table ip %[1]s", d.table))
}

func kubeletUnit(enabled bool) (config ignition.Config) {
	config.Systemd.Units = []ignition.Unit{{Name: "kubelet.service", Enabled: ptr.To(enabled)}}
	return config
}

func disableKubelet(_ *hardware.Host, config *ignition.Config) { config.Merge(kubeletUnit(false)) }

func enableKubelets(ctx context.Context, lab Lab) error {
	enable := func(disk *os.Root) error { return kubeletUnit(true).Apply(disk, ignition.Config{}) }
	// A host that is too early in its boot to run the command starts the unit by itself, as the unit is enabled.
	return lab.onWorkers(ctx, enable, "bash", "-c", "[[ ! -S /run/systemd/private ]] || systemctl start kubelet.service")
}

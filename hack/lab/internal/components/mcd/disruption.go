package mcd

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/nodelife/nodelife/hack/lab/internal/components/mco"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
)

// signingKeyFile is one of the few files for which the original only reloads CRI-O.
const signingKeyFile = "/etc/machine-config-daemon/no-reboot/containers-gpg.pub"

// needsReboot reports whether two configs differ in anything but core's keys and password, and the file of signing keys.
func (d *daemon) needsReboot(from, to hostConfig) bool {
	counted := func(config ignition.Config) ignition.Config {
		config.Passwd.Users = nil
		if d.faults.Active(fault.MCDRebootsForSigningKey) {
			return config
		}
		return without(config, signingKeyFile)
	}
	return !from.os().equal(to.os()) || !equality.Semantic.DeepEqual(counted(from.ignition), counted(to.ignition))
}

// without leaves out the files whose paths have the prefix.
func without(config ignition.Config, prefix string) ignition.Config {
	hasPrefix := func(f ignition.File) bool { return strings.HasPrefix(f.Path, prefix) }
	config.Storage.Files = slices.DeleteFunc(slices.Clone(config.Storage.Files), hasPrefix)
	return config
}

// drift reports a managed file that has been changed since the daemon started. It leaves out
// the kubelet's own files and unit, through which faults and experiments change a running node.
func (d *daemon) drift() error {
	if d.faults.Active(fault.MCDNoDriftMonitor) {
		return nil
	}
	current, err := d.onDisk()
	if err != nil {
		return nil //nolint:nilerr // The original watches the files of the config that it has in memory, and not this record.
	}
	config, err := mco.Decode(current)
	if err != nil {
		return err
	}
	config.Systemd.Units = nil
	if err := without(config, "/etc/kubernetes/").Validate(d.disk); err != nil {
		return fmt.Errorf("unexpected on-disk state validating against %s: %w", current.Name, err)
	}
	return nil
}

// monitorDrift stands for the original's watch on its files. Once the node is Degraded, the retries of sync take over.
func (d *daemon) monitorDrift(ctx context.Context) {
	var was bool
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		d.mu.Lock()
		is := d.started && d.drift() != nil
		d.mu.Unlock()
		if is && !was {
			klog.ErrorS(d.sync(ctx, ""), "Config drift")
		}
		was = is
	}, 2*time.Second)
}

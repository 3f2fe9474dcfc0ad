package mcd

import (
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"

	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
)

const unitDir = "etc/systemd/system"

// writeFilesAndUnits writes every file, and the units that are new or have changed. The host's systemd then enables those.
func (d *daemon) writeFilesAndUnits(ctx context.Context, from, to ignition.Config) error {
	to.Systemd.Units = slices.DeleteFunc(slices.Clone(to.Systemd.Units), func(unit ignition.Unit) bool {
		return slices.ContainsFunc(from.Systemd.Units, func(old ignition.Unit) bool { return reflect.DeepEqual(old, unit) })
	})
	for _, unit := range to.Systemd.Units {
		if err := d.prepareUnit(ctx, unit); err != nil {
			return fmt.Errorf("daemon could not write systemd unit: %w", err)
		}
	}
	if err := to.Write(d.disk); err != nil {
		return err
	}
	chosen := map[bool][]string{}
	for _, unit := range to.Systemd.Units {
		switch {
		case unit.Enabled == nil:
			d.preset(ctx, unit.Name)
		case unit.Contents != "", d.unitExists(unit.Name) && !d.faults.Active(fault.MCDSkipsShippedUnit):
			chosen[*unit.Enabled] = append(chosen[*unit.Enabled], unit.Name)
		default:
			klog.Infof("Could not enable or disable unit %q, because it has no contents, skipping", unit.Name)
		}
	}
	if err := d.systemctl(ctx, "enable", chosen[true]...); err != nil {
		return fmt.Errorf("error enabling units: %w", err)
	}
	if err := d.systemctl(ctx, "disable", chosen[false]...); err != nil {
		return fmt.Errorf("error disabling unit: %w", err)
	}
	return nil
}

// prepareUnit takes away what an earlier version of a unit has left: the links of its old [Install] section, or its mask.
func (d *daemon) prepareUnit(ctx context.Context, unit ignition.Unit) error {
	switch {
	case ptr.Deref(unit.Mask, false):
	case unit.Contents != "" && d.systemctl(ctx, "is-enabled", unit.Name) == nil:
		return d.systemctl(ctx, "disable", unit.Name)
	case unit.Contents == "" && unit.Mask != nil:
		return d.disk.RemoveAll(path.Join(unitDir, unit.Name))
	}
	return nil
}

// releaseUnits gives the units that only the old config had back to the operating system's presets, while their files still exist.
func (d *daemon) releaseUnits(ctx context.Context, from, to ignition.Config) {
	for _, old := range from.Systemd.Units {
		if !slices.ContainsFunc(to.Systemd.Units, func(unit ignition.Unit) bool { return unit.Name == old.Name }) {
			d.preset(ctx, old.Name)
		}
	}
}

func (d *daemon) preset(ctx context.Context, unit string) {
	if err := d.systemctl(ctx, "preset", unit); err != nil {
		klog.Infof("Could not reset unit preset for %s, skipping. (Error msg: %v)", unit, err)
	}
}

func (d *daemon) unitExists(name string) bool {
	return slices.ContainsFunc([]string{unitDir, "usr/lib/systemd/system"}, func(dir string) bool {
		_, err := d.disk.Lstat(path.Join(dir, name))
		return err == nil
	})
}

// systemctl does nothing if there are no units.
func (d *daemon) systemctl(ctx context.Context, verb string, units ...string) error {
	if len(units) == 0 {
		return nil
	}
	return d.run(ctx, "systemctl", append([]string{verb}, units...)...)
}

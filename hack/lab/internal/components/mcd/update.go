package mcd

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/klog/v2"

	"github.com/nodelife/nodelife/hack/lab/internal/components/mco"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
)

// hostConfig is a rendered config as one host is to have it.
type hostConfig struct {
	*mcfgv1.MachineConfig
	ignition ignition.Config
	// layered is the image that was built from the config in image mode, with its kernel and its extensions. Otherwise it is "".
	layered string
}

func decode(mc *mcfgv1.MachineConfig, layered string) (hostConfig, error) {
	config, err := mco.Decode(mc)
	return hostConfig{mc, config, layered}, err
}

// step takes one part of the host from one config to another. Swapping the two undoes it.
type step func(ctx context.Context, from, to hostConfig) error

// change takes the host through the original's steps. If one fails, those that have succeeded are undone, last first.
// As in the original, the one that failed is not.
func (d *daemon) change(ctx context.Context, from, to hostConfig) error {
	steps := []step{d.updateFiles}
	if !reflect.DeepEqual(from.ignition.Passwd, to.ignition.Passwd) {
		steps = append(steps, d.updateSSHKeys, d.setPasswordHash)
	}
	steps = append(steps, d.updateOS, d.record)
	for i, apply := range steps {
		err := apply(ctx, from, to)
		if err == nil {
			continue
		}
		klog.Infof("Rolling back to %s due to error: %v", from.Name, err)
		for _, undo := range slices.Backward(steps[:i]) {
			if undoErr := undo(ctx, to, from); undoErr != nil {
				err = fmt.Errorf("error rolling back: %w", errors.Join(undoErr, err))
			}
		}
		return err
	}
	return nil
}

func (d *daemon) updateFiles(ctx context.Context, from, to hostConfig) error {
	if d.faults.Active(fault.MCDWritesLost) {
		to = from
	}
	klog.Info("Updating files")
	if err := d.writeFilesAndUnits(ctx, from.ignition, to.ignition); err != nil {
		return err
	}
	klog.Info("Deleting stale data")
	d.releaseUnits(ctx, from.ignition, to.ignition)
	if d.faults.Active(fault.MCDKeepsRemovedFiles) {
		return nil
	}
	return to.ignition.Prune(d.disk, from.ignition)
}

// record is how the process that starts after the reboot learns what the host has.
func (d *daemon) record(_ context.Context, _, to hostConfig) error {
	return errors.Join(d.store(to.MachineConfig), d.disk.WriteFile(imageFile, []byte(to.layered), 0o644))
}

// validate compares the host with the config that it is supposed to have booted.
func (d *daemon) validate(config hostConfig) error {
	err := d.validateOS(config)
	if err == nil {
		err = config.ignition.Validate(d.disk)
	}
	if err != nil {
		return fmt.Errorf("unexpected on-disk state validating against %s: %w", config.Name, err)
	}
	return nil
}

package mcd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// FirstBoot gives a new host the image, kernel, arguments and extensions of its first config, before the kubelet starts.
// It serves the real daemon too, which would need podman for that. It reports whether the host must reboot.
func FirstBoot(ctx context.Context, disk *os.Root) (reboot bool, err error) {
	file := strings.TrimPrefix(machineconfig.EncapsulatedFile, "/")
	data, err := disk.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil // The user data pointed at no Ignition server.
	}
	blank, first := &mcfgv1.MachineConfig{}, &mcfgv1.MachineConfig{}
	if err == nil {
		err = json.Unmarshal(data, first)
	}
	if err != nil {
		return false, fmt.Errorf("failed to parse MachineConfig: %w", err)
	}
	d := &daemon{disk: disk, faults: fault.In(provider.ShareDir)}
	if err := d.updateOS(ctx, hostConfig{MachineConfig: blank}, hostConfig{MachineConfig: first}); err != nil {
		return false, err
	}
	if err := disk.Rename(file, file+".bak"); err != nil {
		return false, err
	}
	return d.sysroot().Finalize()
}

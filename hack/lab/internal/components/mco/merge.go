package mco

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

// roleKey is the label by which the built-in pools select their MachineConfigs.
const roleKey = machineconfig.Prefix + "role"

// merge lays the pool's MachineConfigs over each other, on the given OS image: first the workers', each in the order of their names.
func merge(
	pool *mcfgv1.MachineConfigPool, all []mcfgv1.MachineConfig, image string,
) (*mcfgv1.MachineConfig, []corev1.ObjectReference, error) {
	rendered := &mcfgv1.MachineConfig{Spec: mcfgv1.MachineConfigSpec{OSImageURL: image, KernelType: machineconfig.DefaultKernel}}
	var merged ignition.Config
	var sources []corev1.ObjectReference
	for _, mc := range slices.SortedFunc(slices.Values(all), mergeOrder) {
		if !selects(pool.Spec.MachineConfigSelector, mc.Labels) {
			continue
		}
		config, err := Decode(&mc)
		if err != nil {
			return nil, nil, err
		}
		if err := reconcilable(&mc, config); err != nil {
			return nil, nil, fmt.Errorf(
				"could not generate rendered MachineConfig: new machineconfig %q is not reconcilable against %q: %w",
				pool.Spec.Configuration.Name, mc.Name, err)
		}
		if err := mergeOS(&rendered.Spec, mc.Spec); err != nil {
			return nil, nil, err
		}
		merged.Merge(config)
		sources = append(sources, corev1.ObjectReference{APIVersion: mcfgv1.GroupVersion.String(), Kind: "MachineConfig", Name: mc.Name})
	}
	if len(sources) == 0 {
		return nil, nil, errors.New("no MachineConfigs found matching selector")
	}
	if rendered.Spec.OSImageURL != image {
		if pool.Spec.OSImageStream.Name != "" {
			return nil, nil, errors.New(
				"cannot override MachineConfig osImageURL and set MachineConfigPool spec.osImageStream.name simultaneously")
		}
		rendered.Annotations = map[string]string{machineconfig.Prefix + "os-image-url-overridden": "true"}
	}
	var err error
	if rendered.Spec.Config, err = encode(merged, ignition.Version); err != nil {
		return nil, nil, err
	}
	spec, err := json.Marshal(rendered.Spec)
	if err != nil {
		return nil, nil, err
	}
	hash := sha256.Sum256(spec)
	rendered.Name = fmt.Sprintf("rendered-%s-%x", pool.Name, hash[:16])
	rendered.OwnerReferences = ownedBy(pool)
	return rendered, sources, nil
}

func mergeOrder(a, b mcfgv1.MachineConfig) int {
	rank := map[string]int{machineconfig.Worker: -1}
	return cmp.Or(cmp.Compare(rank[a.Labels[roleKey]], rank[b.Labels[roleKey]]), strings.Compare(a.Name, b.Name))
}

// mergeOS adds what a MachineConfig asks of the operating system. Any other kernel wins over the default one.
func mergeOS(merged *mcfgv1.MachineConfigSpec, over mcfgv1.MachineConfigSpec) error {
	switch over.KernelType {
	case "", machineconfig.DefaultKernel:
	case machineconfig.RealtimeKernel, machineconfig.HugePageKernel:
		merged.KernelType = over.KernelType
	default:
		return fmt.Errorf("kernelType=%s is invalid", over.KernelType)
	}
	merged.OSImageURL = cmp.Or(over.OSImageURL, merged.OSImageURL)
	merged.KernelArguments = append(merged.KernelArguments, over.KernelArguments...)
	merged.Extensions = append(merged.Extensions, over.Extensions...)
	if merged.KernelType != machineconfig.DefaultKernel && slices.Contains(merged.Extensions, "kernel-devel") {
		return fmt.Errorf("installing kernel-devel extension is not supported with kernelType: %s", merged.KernelType)
	}
	_, err := machineconfig.PackagesOf(over.Extensions)
	return err
}

// reconcilable refuses what a running host cannot take. The original compares each
// MachineConfig with the pool's current config, which in the lab never has any of this.
func reconcilable(mc *mcfgv1.MachineConfig, config ignition.Config) error {
	for _, section := range []struct {
		name    string
		entries []json.RawMessage
	}{
		{"Passwd Groups", config.Passwd.Groups}, {"disks", config.Storage.Disks}, {"filesystems", config.Storage.Filesystems},
		{"directories", config.Storage.Directories}, {"links", config.Storage.Links},
	} {
		if len(section.entries) > 0 {
			return fmt.Errorf("ignition %s section contains changes", section.name)
		}
	}
	if slices.ContainsFunc(config.Passwd.Users, func(user ignition.User) bool { return user.Name != machineconfig.CoreUser }) {
		return errors.New("ignition passwd user section contains unsupported changes: non-core user")
	}
	if mc.Spec.FIPS {
		return errors.New("detected change to FIPS flag; refusing to modify FIPS on a running cluster")
	}
	return nil
}

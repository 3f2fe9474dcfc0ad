package machineconfig

import (
	"fmt"
	"slices"
)

// EncapsulatedFile comes with Ignition, and holds the part of the rendered MachineConfig that Ignition cannot apply.
const EncapsulatedFile = "/etc/ignition-machine-config-encapsulated.json"

// CoreUser is the only user that a MachineConfig may change.
const CoreUser = "core"

// The kernel types.
const (
	DefaultKernel  = "default"
	RealtimeKernel = "realtime"
	HugePageKernel = "64k-pages"
)

var extensions = map[string][]string{
	"ipsec":                {"NetworkManager-libreswan", "libreswan"},
	"kerberos":             {"krb5-workstation", "libkadm5"},
	"kernel-devel":         {"kernel-devel", "kernel-headers"},
	"sandboxed-containers": {"kata-containers"},
	"sysstat":              {"sysstat"},
	"two-node-ha":          {"pacemaker", "pcs", "fence-agents-all"},
	"usbguard":             {"usbguard"},
	"wasm":                 {"crun-wasm"},
}

// PackagesOf returns the packages that extensions stand for.
func PackagesOf(names []string) ([]string, error) {
	var packages, invalid []string
	for _, name := range names {
		if extensions[name] == nil {
			invalid = append(invalid, name)
		}
		packages = append(packages, extensions[name]...)
	}
	if len(invalid) > 0 {
		return nil, fmt.Errorf("invalid extensions found: %v", invalid)
	}
	slices.Sort(packages)
	return slices.Compact(packages), nil
}

// IsExtensionPackage reports whether some extension brings a package.
func IsExtensionPackage(name string) bool {
	for _, packages := range extensions {
		if slices.Contains(packages, name) {
			return true
		}
	}
	return false
}

// Package stage names the stages of a node's life and the time that each may take.
package stage

import (
	"fmt"
	"slices"
	"strings"
)

// Stage is one thing that must hold of a node. Stages are a set, not a ladder:
// a node can be Ready while its serving CSR is pending.
type Stage string

// The stages, in the order in which a failure looks for the first unmet one.
const (
	Instance       Stage = "instance"
	Boot           Stage = "boot"
	ClientCSR      Stage = "client-csr"
	Registered     Stage = "registered"
	CloudProvider  Stage = "cloud-provider"
	MachineLink    Stage = "machine-link"
	Ready          Stage = "ready"
	ServingCSR     Stage = "serving-csr"
	MachineConfig  Stage = "machine-config"
	HostConfig     Stage = "host-config"
	KubeletService Stage = "kubelet-service"
	Workload       Stage = "workload"
	ServiceNetwork Stage = "service-network"
	DNS            Stage = "dns"
	Identity       Stage = "identity"
	Drain          Stage = "drain"
	Removed        Stage = "removed"
)

// All returns every stage in order.
func All() []Stage {
	return []Stage{
		Instance, Boot, ClientCSR, Registered, CloudProvider, MachineLink, Ready, ServingCSR,
		MachineConfig, HostConfig, KubeletService, Workload, ServiceNetwork, DNS, Identity, Drain, Removed,
	}
}

// Compare orders stages as All does, for use with slices.SortFunc.
func Compare(a, b Stage) int {
	all := All()
	return slices.Index(all, a) - slices.Index(all, b)
}

// Parse returns the stage of that name.
func Parse(name string) (Stage, error) {
	var names []string
	for _, s := range All() {
		if string(s) == name {
			return s, nil
		}
		names = append(names, string(s))
	}
	return "", fmt.Errorf("unknown stage %q: the stages are %s", name, strings.Join(names, ", "))
}

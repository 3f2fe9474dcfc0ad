package ote

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/internal/text"
)

// Environment is what openshift-tests says of the cluster when it lists tests.
// An empty field rules nothing out. Whatever these cannot tell, such as IPI from UPI, is decided at run time.
type Environment struct {
	Platform, Topology string
}

// Bind adds all of the protocol's environment flags. Those that no test depends on are accepted and hidden.
func (e *Environment) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&e.Platform, "platform", "", "list only what can run on this platform: aws, azure, vsphere, baremetal, ...")
	flags.StringVar(&e.Topology, "topology", "",
		"list only what can run on this control-plane topology: HighlyAvailable, SingleReplica, External, ...")
	for _, name := range []string{
		"api-group", "architecture", "external-connectivity", "fact", "feature-gate",
		"network", "network-stack", "optional-capability", "upgrade", "version",
	} {
		flags.StringArray(name, nil, "accepted for openshift-tests; no scenario depends on it")
		flags.Lookup(name).Hidden = true
	}
}

// The values of an Infrastructure's platform type and control-plane topology, and the other names that openshift-tests has for platforms.
var (
	knownPlatforms = []string{
		"alibabacloud", "aws", "azure", "baremetal", "equinixmetal", "external", "gcp", "ibmcloud", "kubevirt", "libvirt", "none",
		"nutanix", "openstack", "ovirt", "powervs", "vsphere", "gce", "metal", "skeleton",
	}
	knownTopologies = []string{"HighlyAvailable", "HighlyAvailableArbiter", "DualReplica", "SingleReplica", "External"}
)

// Check refuses a platform or a topology that neither OpenShift nor one of the tests knows.
func (e *Environment) Check(tests []Test) error {
	platforms := slices.Clone(knownPlatforms)
	for _, t := range tests {
		platforms = append(platforms, t.Platforms...)
	}
	return cmp.Or(checkName("platform", e.Platform, platforms), checkName("topology", e.Topology, knownTopologies))
}

func checkName(what, name string, known []string) error {
	if name == "" || containsFold(known, name) {
		return nil
	}
	return fmt.Errorf("unknown %s %q: did you mean %s?", what, name, text.Nearest(name, known))
}

// Filter returns the tests that can run in this environment.
func (e *Environment) Filter(tests []Test) []Test {
	return slices.DeleteFunc(slices.Clone(tests), func(t Test) bool {
		platforms := platformsOf(t)
		elsewhere := e.Platform != "" && len(platforms) > 0 && !containsFold(platforms, e.Platform)
		return elsewhere || containsFold(refusedTopologies(t), e.Topology)
	})
}

// selector is Filter's rule in CEL. It is for the reader: the protocol leaves filtering to the extension.
type selector struct {
	Include string `json:"include,omitempty"`
	Exclude string `json:"exclude,omitempty"`
}

func selectorFor(t Test) selector {
	return selector{Include: anyOf("platform", platformsOf(t)), Exclude: anyOf("topology", refusedTopologies(t))}
}

// platformsOf spells bare metal in each way that a caller may: UPI installs it as platform None,
// and openshift-tests names a platform for which it has no provider "skeleton".
func platformsOf(t Test) []string {
	if containsFold(t.Platforms, "baremetal") {
		return slices.Concat(t.Platforms, []string{"metal", "none", "skeleton"})
	}
	return t.Platforms
}

// refusedTopologies are those on which the suite never disturbs a node: two nodes, or a hosted control plane.
func refusedTopologies(t Test) []string {
	if t.Disruptive {
		return []string{"HighlyAvailableArbiter", "DualReplica", "External"}
	}
	return nil
}

func anyOf(variable string, values []string) string {
	var terms []string
	for _, v := range values {
		terms = append(terms, fmt.Sprintf("%s==%q", variable, v))
	}
	return strings.Join(terms, " || ")
}

func containsFold(values []string, want string) bool {
	return slices.ContainsFunc(values, func(v string) bool { return strings.EqualFold(v, want) })
}

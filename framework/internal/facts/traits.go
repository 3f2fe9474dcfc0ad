package facts

import (
	"cmp"
	"regexp"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// Traits returns the traits of a cluster's platform: those that its adapter gave, or else the defaults of its type.
func Traits(c *state.Cluster) platform.Traits {
	if described := c.Described; described != nil {
		return *described
	}
	return DefaultTraits(c.Platform)
}

// DefaultTraits returns what the suite takes to be true of a platform that no adapter describes, as in a dump.
func DefaultTraits(kind configv1.PlatformType) platform.Traits {
	switch kind {
	case configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.VSpherePlatformType:
		return platform.Traits{CloudController: true}
	case configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.ExternalPlatformType:
		return platform.Traits{Physical: true}
	}
	return platform.Traits{}
}

// metalType matches the types of instance that are a whole server, such as m5.metal, c7i.metal-24xl and c3-standard-192-metal.
var metalType = regexp.MustCompile(`[.-]metal($|-)`)

// IsMetalType reports whether a cloud's instances of that type are physical machines.
func IsMetalType(instanceType string) bool { return metalType.MatchString(instanceType) }

// IsMetalInstance reports whether a host is a physical machine in a cloud, whose other hosts may be VMs.
// The provider labels a Machine with its type as soon as the instance exists.
func IsMetalInstance(host state.Host) bool {
	if host.Machine != nil && IsMetalType(host.Machine.Labels["machine.openshift.io/instance-type"]) {
		return true
	}
	node := cmp.Or(host.Node, host.DeletedNode, host.NodeBefore)
	return node != nil && IsMetalType(node.Labels[corev1.LabelInstanceTypeStable])
}

// TraitsOf returns an adapter's own traits if it is a [platform.Describer], and otherwise the defaults. The adapter may be nil.
func TraitsOf(adapter platform.Adapter, kind configv1.PlatformType) platform.Traits {
	if describer, ok := adapter.(platform.Describer); ok {
		return describer.Traits()
	}
	return DefaultTraits(kind)
}

package platform

import configv1 "github.com/openshift/api/config/v1"

// Traits are the facts about a platform that the suite cannot learn from an adapter's capabilities.
type Traits struct {
	// Physical is true where hosts are physical machines. They get longer timeouts, and none is booted ahead of need.
	Physical bool
	// CloudController is true where a cloud controller gives each Node a providerID, and deletes the Node of a lost instance.
	CloudController bool
}

// Describer is an adapter that knows its platform's traits. For any other, the suite uses [DefaultTraits].
type Describer interface {
	// Traits makes no call.
	Traits() Traits
}

// DefaultTraits returns what the suite takes to be true of a platform that no adapter describes, as in a dump.
func DefaultTraits(platform configv1.PlatformType) Traits {
	switch platform {
	case configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.VSpherePlatformType:
		return Traits{CloudController: true}
	case configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.ExternalPlatformType:
		return Traits{Physical: true}
	}
	return Traits{}
}

// TraitsOf returns an adapter's own traits if it is a [Describer], and otherwise the defaults. The adapter may be nil.
func TraitsOf(adapter Adapter, platform configv1.PlatformType) Traits {
	if describer, ok := adapter.(Describer); ok {
		return describer.Traits()
	}
	return DefaultTraits(platform)
}

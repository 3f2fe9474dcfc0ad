// Package vsphere is the adapter for clusters on VMware vSphere.
package vsphere

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/lazy"
	"github.com/nodelife/nodelife/platforms/internal/providerspec"
)

type adapter struct {
	cluster platform.Cluster
	site    lazy.Value[site]
}

var _ interface {
	platform.Inspector
	platform.PowerSwitch
	platform.Sweeper
	platform.SpecSpoiler
	platform.Provisioner
	platform.PermissionChecker
} = (*adapter)(nil)

// New returns an adapter that is also a [platform.Inspector], [platform.PowerSwitch],
// [platform.Sweeper], [platform.SpecSpoiler], [platform.Provisioner] and [platform.PermissionChecker].
// It makes no call.
func New(cluster platform.Cluster) platform.Adapter { return &adapter{cluster: cluster} }

func (*adapter) Name() string { return "vsphere" }

// SpoilProviderSpec spoils the network's name. The machine-config operator's boot-image controller
// would repair a template that does not exist, and would turn Degraded over an unknown workspace.
func (*adapter) SpoilProviderSpec(providerSpec []byte) ([]byte, string, error) {
	const field = "network"
	// One card is enough, and without the old ones no static address is claimed for a VM that never comes.
	network := map[string]any{"devices": []map[string]string{{"networkName": providerspec.Nonexistent}}}
	spoiled, err := providerspec.Set(providerSpec, field, network)
	return spoiled, field, err
}

func (a *adapter) infraID() string { return a.cluster.Infrastructure.Status.InfrastructureName }

func (a *adapter) spec() *configv1.VSpherePlatformSpec {
	if spec := a.cluster.Infrastructure.Spec.PlatformSpec.VSphere; spec != nil {
		return spec
	}
	return &configv1.VSpherePlatformSpec{}
}

// Package azure is the adapter for clusters on Microsoft Azure and Azure Stack Hub.
package azure

import (
	"context"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/lazy"
	"github.com/nodelife/nodelife/platforms/internal/providerspec"
	"github.com/nodelife/nodelife/platforms/internal/publicip"
)

type adapter struct {
	cluster platform.Cluster
	client  lazy.Value[client]
}

var _ interface {
	platform.Inspector
	platform.ConsoleReader
	platform.PowerSwitch
	platform.Sweeper
	platform.SpecSpoiler
	platform.PublicIP
	platform.PermissionChecker
} = (*adapter)(nil)

// New returns an adapter that is also a [platform.Inspector], [platform.ConsoleReader],
// [platform.PowerSwitch], [platform.Sweeper], [platform.SpecSpoiler], [platform.PublicIP]
// and [platform.PermissionChecker]. It makes no call.
func New(cluster platform.Cluster) platform.Adapter { return &adapter{cluster: cluster} }

func (*adapter) Name() string { return "azure" }

func (*adapter) SpoilProviderSpec(providerSpec []byte) ([]byte, string, error) {
	return providerspec.Spoil(providerSpec, "vmSize")
}

func (a *adapter) WithPublicIP(ctx context.Context, providerSpec []byte) ([]byte, error) {
	return publicip.Request(ctx, a.cluster, providerSpec, "publicIP")
}

// MaxMachineSetName leaves room in the address's name, <infraID>-<set>-<5 characters>,
// which doubles as a DNS label.
func (a *adapter) MaxMachineSetName() int { return 63 - len(a.infraID()+"-") - len("-abcde") }

func (*adapter) PublicAddressOnNode() bool { return false }

func (a *adapter) infraID() string { return a.cluster.Infrastructure.Status.InfrastructureName }

func (a *adapter) status() *configv1.AzurePlatformStatus {
	if p := a.cluster.Infrastructure.Status.PlatformStatus; p != nil && p.Azure != nil {
		return p.Azure
	}
	return &configv1.AzurePlatformStatus{}
}

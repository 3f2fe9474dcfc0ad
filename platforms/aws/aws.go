// Package aws is the adapter for clusters on Amazon EC2.
package aws

import (
	"context"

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

func (*adapter) Name() string { return "aws" }

func (*adapter) SpoilProviderSpec(providerSpec []byte) ([]byte, string, error) {
	return providerspec.Spoil(providerSpec, "instanceType")
}

func (a *adapter) WithPublicIP(ctx context.Context, providerSpec []byte) ([]byte, error) {
	return publicip.Request(ctx, a.cluster, providerSpec, "publicIp")
}

// MaxMachineSetName is a label value's limit, since the name is one. EC2 sets no lower limit.
func (*adapter) MaxMachineSetName() int { return 63 }

func (*adapter) PublicAddressOnNode() bool { return true }

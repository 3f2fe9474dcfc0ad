// Package baremetal is the adapter for clusters on physical hosts: platforms BareMetal, None and External.
package baremetal

import (
	"sync"

	"github.com/nodelife/nodelife/framework/platform"
)

type adapter struct {
	cluster platform.Cluster
	// refused remembers each login that a BMC turned down, since a few more lock the account.
	refused sync.Map
	// spent holds the name of each spare that boots an image only while its disk is blank, and has now been installed.
	spent sync.Map
}

var _ interface {
	platform.Inspector
	platform.PowerSwitch
	platform.ManagedPower
	platform.Provisioner
	platform.SpareHosts
} = (*adapter)(nil)

// New returns an adapter that is also a [platform.Inspector], [platform.PowerSwitch],
// [platform.Provisioner] and [platform.SpareHosts]. It makes no call.
func New(cluster platform.Cluster) platform.Adapter { return &adapter{cluster: cluster} }

func (*adapter) Name() string { return "baremetal" }

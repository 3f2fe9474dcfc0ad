// Package component is the seam between the supervisor and the programs that make the lab's cluster an OpenShift one.
package component

import (
	"context"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/controlplane"
	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// Name is what --real and --without call a component. A stand-in and its original have the same one.
type Name string

// The components.
const (
	ControllerManager Name = "controller-manager"
	MCO               Name = "mco"
	Approver          Name = "approver"
	Diagnostics       Name = "network-diagnostics"
	DNS               Name = "dns"
	CloudController   Name = "cloud-controller"
	MachineAPI        Name = "machine-api"
	ClusterAPI        Name = "cluster-api"
	Autoscaler        Name = "autoscaler"
	Storage           Name = "storage"
)

// Flag returns the flag of up that gives a lab the component's original.
func (n Name) Flag() string {
	if n == ClusterAPI {
		return "--machines " + string(n)
	}
	return "--real " + string(n)
}

// Component is one operator or controller of the cluster.
type Component interface {
	Name() Name
	// Start runs it until ctx ends. The platform's endpoints and Infrastructure/cluster exist by then, and no host does.
	Start(ctx context.Context, cluster *Cluster) error
	// Ready says what it still lacks, once the first nodes have joined.
	Ready(ctx context.Context, cluster *Cluster) error
}

// Real is a component whose programs are built on demand, to take a stand-in's place.
type Real interface {
	Component
	Programs() []upstream.Program
	// Reload restarts whatever program the faults that are now set give another build or other files.
	Reload(ctx context.Context, cluster *Cluster) error
}

// Cluster is what a component is given.
type Cluster struct {
	provider.Site
	Platform     configv1.PlatformType
	ControlPlane *controlplane.ControlPlane
	// Rack is Site.Hosts, for a component that needs the hosts' disks.
	Rack *hardware.Rack
	// Client reads from the API server, and writes as the cluster version operator, which deploys the components.
	// Cache is running.
	Client client.Client
	Cache  cache.Cache
	// CRDs holds the manifests of the openshift/api module.
	CRDs string
	// Logs is the directory of the programs' logs, and Share the one that nodes see as provider.ShareDir.
	Logs, Share string
	// Build returns the path of a program, without the fixes that the faults which are set revert.
	Build func(upstream.Program) (string, error)
}

// DNSAddress is the cluster's DNS Service, which has the primary family only.
func (c *Cluster) DNSAddress() string { return c.IPFamily.Addresses(provider.DNSAddress)[0].String() }

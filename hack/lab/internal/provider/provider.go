// Package provider is the seam between the lab's hardware and the platform that it
// presents: a platform decides which hosts exist, the hardware runs them.
package provider

import (
	"context"
	"crypto/tls"
	"net/netip"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/client-go/rest"
)

// The lab's address plan. These addresses exist only inside its network namespaces.
var (
	// Gateway is where the API server, the Ignition server and the platform's endpoints listen.
	Gateway = netip.MustParseAddr("10.0.0.1")
	// MainSubnet holds the control plane, and the workers on most platforms.
	MainSubnet = netip.MustParsePrefix("10.0.0.0/24")
	// WorkerSubnet is routed to MainSubnet, for platforms that keep workers apart.
	WorkerSubnet = netip.MustParsePrefix("10.0.1.0/24")
)

// HostSpec is what firmware and a metadata service would tell a booting host.
type HostSpec struct {
	// ID is unique in the lab and safe as a file name.
	ID string
	// Hostname becomes the Node's name.
	Hostname string
	// Address is the host's only IPv4 address, from MainSubnet or WorkerSubnet.
	Address netip.Addr
	// UUID is the BIOS UUID.
	UUID string
	// ProviderID, if set, is passed to the kubelet, as on AWS.
	ProviderID string
	// UserData is the Ignition stub. A host with a wrong one runs, says why on
	// its console, and never starts a kubelet.
	UserData []byte
	// OldImage is true if it boots from the image of an earlier release.
	OldImage bool
}

// Hosts is the lab's hardware. Every method is idempotent and safe for concurrent use.
type Hosts interface {
	// Lease returns a free address of the subnet; Destroy gives it back.
	Lease(subnet netip.Prefix) (netip.Addr, error)
	// Create makes a powered-off host with a blank disk.
	Create(ctx context.Context, spec HostSpec) error
	// PowerOn returns at once; the boot delay and the boot follow in the background.
	PowerOn(ctx context.Context, id string) error
	PowerOff(ctx context.Context, id string) error
	Destroy(ctx context.Context, id string) error
	Console(id string) (string, error)
}

// Faults says which faults are set right now.
type Faults interface {
	Active(name string) bool
}

// Site is what a platform is given.
type Site struct {
	// Dir is a private directory for the platform's files.
	Dir string
	// InfraID names the cluster in the cloud.
	InfraID string
	// Admin reaches the API server, which already has OpenShift's CRDs and namespaces.
	Admin  *rest.Config
	Hosts  Hosts
	Faults Faults
	// IPFamily is IPv4 on all but bare metal.
	IPFamily IPFamily
	Topology Topology
	// ClusterAPI is true if Cluster API is authoritative for the workers, and the Machine API has their mirrors.
	ClusterAPI bool
	// ServingCert is valid for Gateway and loopback, and signed by the CA in CAFile.
	ServingCert tls.Certificate
	CAFile      string
}

// Platform presents the lab as one cloud or data centre. Its methods run in the
// lab's own process, inside the lab's network.
type Platform interface {
	// Start serves the platform's endpoints until ctx ends. It returns once they are up, with
	// the platform's part of Infrastructure/cluster filled in and its DNS zones published.
	Start(ctx context.Context, site Site, infra *configv1.Infrastructure) error
	// Install does an installer's job, once the components run and the user-data Secrets exist: it brings
	// one control-plane host and the workers to power-on. The lab approves CSRs until it is up.
	Install(ctx context.Context, workers int) error
	// ExternalCloud reports whether kubelets run with --cloud-provider=external.
	ExternalCloud() bool
	// Env holds the variables that a user of this platform would have, as KEY=value.
	Env() []string
	// Inventory lists every live resource of the platform, one stable line each, so
	// that a test can see a leak.
	Inventory(ctx context.Context) ([]string, error)
}

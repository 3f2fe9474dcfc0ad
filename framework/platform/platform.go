// Package platform holds the small capabilities that a platform's adapter may offer.
//
// Adapters return errors; they never assert, skip or approve a CSR. A capability that
// does not apply to a platform is one that its adapter does not implement. One that
// applies but lacks a setting returns a [*SettingError].
package platform

import (
	"context"
	"net/netip"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
)

// Cluster is what an adapter is built from. Building one makes no call.
type Cluster struct {
	Infrastructure *configv1.Infrastructure
	// Kube and Dynamic refuse writes: changes to the cluster belong to the suite, which records them in its ledger.
	Kube    kubernetes.Interface
	Dynamic dynamic.Interface
	// Getenv reads the user's settings. The vendors' SDKs also read the process's environment.
	Getenv func(string) string
}

// Type returns the infrastructure's type, which is None if it names none.
func (c Cluster) Type() configv1.PlatformType {
	if status := c.Infrastructure.Status.PlatformStatus; status != nil && status.Type != "" {
		return status.Type
	}
	return configv1.NonePlatformType
}

// Adapter is the least that every platform offers. Callers find the rest by type assertion.
type Adapter interface {
	// Name is a short word in lower case. The built-in adapters are aws, azure, vsphere and baremetal.
	Name() string
}

// Ref names an instance. Adapters use the first field that is set.
type Ref struct {
	// ID is the adapter's own, from [Instance.ID] or [Plan.ID].
	ID string
	// ProviderID is that of a Node or a Machine.
	ProviderID string
	// Name is the Machine's name, or the host's where there is no Machine.
	Name string
}

// State is an instance's power state.
type State string

// The states of an instance.
const (
	Pending State = "pending"
	Running State = "running"
	Stopped State = "stopped"
	// Gone covers terminated and not found.
	Gone State = "gone"
)

// Instance is the provider's view of a VM or a physical host.
type Instance struct {
	ID    string
	Name  string
	State State
	// Detail is the provider's own wording of the state, and the guest's state where known.
	Detail     string
	PrivateIPs []netip.Addr
	PublicIPs  []netip.Addr
	DNSNames   []string
}

// Inspector reads instances.
type Inspector interface {
	// CheckAccess makes one harmless call, to prove that the credentials work.
	CheckAccess(ctx context.Context) error
	// Instance reports an instance that does not exist as [Gone], not as an error.
	Instance(ctx context.Context, ref Ref) (Instance, error)
}

// ConsoleReader returns the end of an instance's console. The text may hold secrets.
type ConsoleReader interface {
	Console(ctx context.Context, ref Ref) (string, error)
}

// PowerSwitch stops and starts instances. Both calls return when the state is reached.
type PowerSwitch interface {
	Stop(ctx context.Context, ref Ref) error
	Start(ctx context.Context, ref Ref) error
}

// ManagedPower is for hosts whose power an operator in the cluster controls.
// The suite prefers it to [PowerSwitch], because the operator would undo a switch made behind its back.
type ManagedPower interface {
	// PowerObject returns the object whose spec.online switches a host, or nil if no such object manages the host.
	PowerObject(ctx context.Context, ref Ref) (*unstructured.Unstructured, error)
}

// InstanceKind is the Kind of the [Resource] that is a host itself.
const InstanceKind = "instance"

// Resource is something at the provider that costs money or capacity.
type Resource struct {
	// Kind is [InstanceKind], nic, disk or address.
	Kind string
	ID   string
	Name string
}

// Sweeper finds and removes what the Machine API made for one run. A run's mark is
// part of the name of each Machine that it makes, and so of what is named after them.
type Sweeper interface {
	// Marked lists the live resources that belong to this cluster and whose name starts with machinePrefix.
	Marked(ctx context.Context, machinePrefix string) ([]Resource, error)
	// Terminate removes one of them and waits until it is gone. It looks again first,
	// and refuses with [ErrNotOurs] what Marked would not list. It keeps each disk that an instance
	// was not made with, or else refuses with [ErrForeignDisk].
	Terminate(ctx context.Context, machinePrefix string, resource Resource) error
}

// PublicIP asks for a public address in a Machine's provider spec.
type PublicIP interface {
	// WithPublicIP returns providerSpec, which is JSON, with the request set and all else kept.
	// It returns a [*NotApplicableError] on a cluster that cannot have public addresses.
	WithPublicIP(ctx context.Context, providerSpec []byte) ([]byte, error)
	// MaxMachineSetName is the longest name that a MachineSet with public addresses may have.
	MaxMachineSetName() int
	// PublicAddressOnNode reports whether the platform's Nodes list their public address and name.
	PublicAddressOnNode() bool
}

// Plan identifies a host before it is made, so that it can be written down first and
// destroyed from another machine. It holds no secret.
type Plan struct {
	// ID is enough for the adapter to find the host again.
	ID string `json:"id"`
	// NodeName is the name under which the host will register.
	NodeName string `json:"nodeName"`
	// Mark is the run's mark, which a VM carries from its creation.
	Mark string `json:"mark"`
	// Addresses are the host's, where they are known beforehand.
	Addresses []netip.Addr `json:"addresses,omitempty"`
}

// Provisioner adds a worker without the Machine API, as an administrator of a UPI cluster does.
type Provisioner interface {
	// PlanHost checks every setting and picks the host, changing nothing. A VM takes the
	// given name; a physical host keeps its own.
	PlanHost(ctx context.Context, name, mark string) (Plan, error)
	// Provision boots the planned host with the cluster's worker Ignition stub.
	Provision(ctx context.Context, plan Plan, ignition []byte) error
	// Destroy removes a VM that carries the plan's mark, or powers off a host that is still
	// listed as a spare. It is idempotent, and accepts a host that was never provisioned.
	// It keeps each disk that a VM was not made with, or else refuses with [ErrForeignDisk].
	Destroy(ctx context.Context, plan Plan) error
}

// SpareHosts lists the physical hosts that a MachineSet could take.
type SpareHosts interface {
	// AvailableHosts names the free BareMetalHosts that match the provider spec's host selector.
	AvailableHosts(ctx context.Context, providerSpec []byte) ([]string, error)
	// EnrollableHost returns, as JSON, the manifests that would add one more from the cluster's
	// extraworkers-secret, in the order of creation. They hold a secret. With none to add it
	// returns a [*SettingError].
	EnrollableHost(ctx context.Context) ([][]byte, error)
}

package azure

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const (
	location       = "centralus"
	subscriptionID = "00000000-0000-4000-8000-00000000ab01"
	internalDomain = "labvnet.gx.internal.cloudapp.net"
)

// armError is a refusal in Azure Resource Manager's own terms.
type armError struct {
	status        int
	code, message string
}

func (e *armError) Error() string {
	return fmt.Sprintf("Service returned an error. Status=%d Code=%q Message=%q", e.status, e.code, e.message)
}

func refuse(status int, code, format string, args ...any) *armError {
	return &armError{status, code, fmt.Sprintf(format, args...)}
}

// kind is a resource type.
type kind string

const (
	kindVM       kind = "Microsoft.Compute/virtualMachines"
	kindDisk     kind = "Microsoft.Compute/disks"
	kindNIC      kind = "Microsoft.Network/networkInterfaces"
	kindPublicIP kind = "Microsoft.Network/publicIPAddresses"
)

// kinds is in the only order in which a VM's resources can be deleted.
var kinds = []kind{kindVM, kindDisk, kindNIC, kindPublicIP}

// resource values never change once they are in a group; a VM's state is its host's.
type resource struct {
	kind     kind
	name, id string
	// holds lists what cannot be deleted before this resource is.
	holds []*resource
	// address is a NIC's private address, or a public one.
	address netip.Addr
	vm      *vm
}

type vm struct {
	vmRequest
	host *power.Host
	// created is closed when the first power-on has ended.
	created <-chan struct{}
}

// held returns the resource of that kind which r holds, directly or not.
func (r *resource) held(k kind) *resource {
	for _, other := range r.holds {
		if other.kind == k {
			return other
		}
		if deeper := other.held(k); deeper != nil {
			return deeper
		}
	}
	return nil
}

func (r *resource) publicFQDN() string { return r.name + "." + location + ".cloudapp.azure.com" }

// provisioningState and powerState are a VM's two states.
func (v *vm) provisioningState() string {
	switch state := v.host.State(); {
	case state >= power.Deleting:
		return "Deleting"
	case !finished(v.created):
		return "Creating"
	case state == power.Starting, state == power.Stopping:
		return "Updating"
	default:
		return "Succeeded"
	}
}

func (v *vm) powerState() string {
	switch v.host.State() {
	case power.Starting:
		return "Starting"
	case power.Running:
		return "Running"
	case power.Stopping, power.Deleting:
		return "Stopping"
	default:
		return "Stopped"
	}
}

func finished(operation <-chan struct{}) bool {
	select {
	case <-operation:
		return true
	default:
		return false
	}
}

// group is the cluster's resource group.
type group struct {
	// life bounds the operations that outlast a call.
	life context.Context
	site provider.Site
	name string

	mu        sync.Mutex
	resources []*resource
	publicIPs int
}

func newGroup(life context.Context, s provider.Site) *group {
	return &group{life: life, site: s, name: s.InfraID + "-rg"}
}

func (g *group) id() string { return "/subscriptions/" + subscriptionID + "/resourceGroups/" + g.name }

func (g *group) list(match func(*resource) bool) []*resource {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(g.resources), func(r *resource) bool { return !match(r) })
}

// get returns nil for a resource that does not exist. Azure's names ignore case.
func (g *group) get(k kind, name string) *resource {
	found := g.list(func(r *resource) bool { return r.kind == k && strings.EqualFold(r.name, name) })
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// put creates a resource, or replaces the one of that name.
func (g *group) put(r resource) *resource {
	r.id = g.id() + "/providers/" + string(r.kind) + "/" + r.name
	g.mu.Lock()
	defer g.mu.Unlock()
	g.resources = append(slices.DeleteFunc(g.resources, func(old *resource) bool { return old.id == r.id }), &r)
	return &r
}

// ensurePublicIP gives a static address from a range that is reserved for documentation.
func (g *group) ensurePublicIP(name string) *resource {
	if existing := g.get(kindPublicIP, name); existing != nil {
		return existing
	}
	g.mu.Lock()
	address := netip.AddrFrom4([4]byte{198, 51, 100, byte(g.publicIPs%250 + 1)})
	g.publicIPs++
	g.mu.Unlock()
	return g.put(resource{kind: kindPublicIP, name: name, address: address})
}

type vmRequest struct {
	name, size, zone string
	subnet           netip.Prefix
	userData         []byte
	bootDiagnostics  bool
}

// createVM makes a VM and its OS disk on a NIC that exists.
func (g *group) createVM(ctx context.Context, request vmRequest, nic *resource) error {
	if !strings.HasPrefix(request.size, "Standard_") {
		return refuse(http.StatusBadRequest, "InvalidParameter", "The value %s provided for the VM size is not valid.", request.size)
	}
	if g.site.Faults.Active(faultOutOfQuota) {
		return refuse(http.StatusConflict, "OperationNotAllowed", "Operation could not be completed as it results in exceeding approved "+
			"standardDSv3Family Cores quota. Additional details - Deployment Model: Resource Manager, Location: %s, "+
			"Current Limit: 12, Current Usage: 12, Additional Required: 4, (Minimum) New Limit Required: 16.", location)
	}
	// The address is taken only now, because only destroying a host gives it back.
	address, err := g.site.Hosts.Lease(request.subnet)
	if err != nil {
		return refuse(http.StatusBadRequest, "SubnetIsFull", "%v", err)
	}
	id := string(uuid.NewUUID())
	host, err := power.New(ctx, g.site.Hosts, provider.HostSpec{
		ID: "vm-" + id[:8], Hostname: request.name, Address: address, UUID: id, UserData: request.userData,
	})
	if err != nil {
		return err
	}
	g.put(resource{
		kind: kindVM,
		name: request.name,
		holds: []*resource{
			g.put(resource{kind: kindNIC, name: nic.name, holds: nic.holds, address: address}),
			g.put(resource{kind: kindDisk, name: diskName(request.name)}),
		},
		vm: &vm{vmRequest: request, host: host, created: host.Start(g.life)},
	})
	return nil
}

func diskName(vmName string) string { return vmName + "_OSDisk" }

// holder returns what r is attached to, or nil.
func (g *group) holder(r *resource) *resource {
	holders := g.list(func(other *resource) bool { return slices.Contains(other.holds, r) })
	if len(holders) == 0 {
		return nil
	}
	return holders[0]
}

// delete starts to remove one resource and nothing that it holds. The channel is closed when it is gone.
func (g *group) delete(r *resource) (<-chan struct{}, error) {
	if holder := g.holder(r); holder != nil {
		switch r.kind {
		case kindDisk:
			return nil, refuse(http.StatusConflict, "OperationNotAllowed", "Disk %s is attached to VM %s.", r.name, holder.id)
		case kindNIC:
			return nil, refuse(http.StatusBadRequest, "NicInUse", "Network Interface %s is used by existing resource %s.", r.id, holder.id)
		default:
			return nil, refuse(http.StatusBadRequest, "PublicIPAddressCannotBeDeleted",
				"Public IP address %s can not be deleted since it is still allocated to resource %s.", r.id, holder.id)
		}
	}
	var destroyed <-chan struct{}
	if r.vm != nil {
		destroyed = r.vm.host.Delete(g.life)
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		if destroyed != nil {
			<-destroyed
		} else {
			time.Sleep(power.Dwell / 4)
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		g.resources = slices.DeleteFunc(g.resources, func(other *resource) bool { return other == r })
	}()
	return gone, nil
}

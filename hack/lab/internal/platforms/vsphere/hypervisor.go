package vsphere

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const scanPeriod = 200 * time.Millisecond

// hypervisor runs a lab host for each of vcsim's VMs that would boot, and plays VMware Tools.
type hypervisor struct {
	site     provider.Site
	registry *simulator.Registry

	// mu is never held while waiting for one of vcsim's locks, because clones report under those.
	mu sync.Mutex
	// pristine holds the VMs whose disk is an RHCOS image that has never booted.
	pristine map[types.ManagedObjectReference]bool
	guests   map[types.ManagedObjectReference]guest
}

// guest is a VM that booted.
type guest struct {
	host       *power.Host
	providerID string
	size       string
	bootTime   time.Time
	// reported is true while VMware Tools runs.
	reported bool
	// misplaced is true of a VM that first booted while the cloud provider could not find new ones.
	misplaced bool
	// nameless is true if its tools leave out the host name, without which the provider ignores a VM.
	nameless bool
}

func newHypervisor(s provider.Site, registry *simulator.Registry) *hypervisor {
	return &hypervisor{
		site:     s,
		registry: registry,
		pristine: map[types.ManagedObjectReference]bool{},
		guests:   map[types.ManagedObjectReference]guest{},
	}
}

func (h *hypervisor) imported(template types.ManagedObjectReference) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pristine[template] = true
}

func (h *hypervisor) cloned(source, clone types.ManagedObjectReference) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pristine[clone] = h.pristine[source]
}

func (h *hypervisor) run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		h.reap(ctx)
		h.eachVM(ctx, h.follow)
	}, scanPeriod)
}

// eachVM visits every VM under its lock.
func (h *hypervisor) eachVM(ctx context.Context, visit func(*simulator.Context, *simulator.VirtualMachine)) {
	owner := &simulator.Context{Context: ctx, Map: h.registry}
	for _, entity := range h.registry.All("VirtualMachine") {
		if vm, ok := entity.(*simulator.VirtualMachine); ok {
			owner.WithLock(vm, func() { visit(owner, vm) })
		}
	}
}

// reap destroys the hosts of destroyed VMs, and waits so that a new VM can take a static address over.
func (h *hypervisor) reap(ctx context.Context) {
	deletions := map[types.ManagedObjectReference]<-chan struct{}{}
	h.mu.Lock()
	for ref, g := range h.guests {
		if h.registry.Get(ref) == nil {
			deletions[ref] = g.host.Delete(ctx)
		}
	}
	h.mu.Unlock()
	for ref, deleted := range deletions {
		<-deleted
		h.mu.Lock()
		delete(h.guests, ref)
		h.mu.Unlock()
	}
}

// follow makes a VM's host match its power state.
func (h *hypervisor) follow(ctx *simulator.Context, vm *simulator.VirtualMachine) {
	on := vm.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn
	h.mu.Lock()
	g, booted := h.guests[vm.Self]
	pristine, unbooted := h.pristine[vm.Self]
	if on {
		// Ignition gets one chance: fixing guestinfo afterwards changes nothing.
		delete(h.pristine, vm.Self)
	}
	h.mu.Unlock()
	if !booted {
		if !on || !unbooted {
			return
		}
		var err error
		if g, err = h.firstBoot(ctx, vm, pristine); err != nil {
			slog.Warn("a VM is powered on but will not become a node", "vm", vm.Name, "reason", err)
			return
		}
	}

	if bootTime := vm.Summary.Runtime.BootTime; on && bootTime != nil && !bootTime.Equal(g.bootTime) {
		// The stop matters after a reset, which is over before the next scan.
		g.bootTime = *bootTime
		g.host.Stop(ctx.Context)
		g.host.Start(ctx.Context)
	} else if !on {
		g.host.Stop(ctx.Context)
	}
	if running := g.host.State() == power.Running; running != g.reported {
		g.reported = running
		ctx.Update(vm, toolsReport(vm, g))
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.guests[vm.Self] = g
}

func (h *hypervisor) firstBoot(ctx context.Context, vm *simulator.VirtualMachine, pristine bool) (guest, error) {
	if !pristine {
		return guest{}, errors.New("it is not a clone of the RHCOS template, so Ignition does not run")
	}
	spec, err := readGuestinfo(vm.Config)
	if err != nil {
		return guest{}, err
	}
	spec.ID = vm.Self.Value
	if !spec.Address.IsValid() {
		if spec.Address, err = h.site.Hosts.Lease(provider.MainSubnet); err != nil {
			return guest{}, fmt.Errorf("DHCP: %w", err)
		}
	}
	host, err := power.New(ctx, h.site.Hosts, spec)
	return guest{
		host:       host,
		providerID: "vsphere://" + vm.Config.Uuid,
		size:       fmt.Sprintf("vsphere-vm.cpu-%d.mem-%dgb.os-unknown", vm.Config.Hardware.NumCPU, vm.Config.Hardware.MemoryMB>>10),
		misplaced:  h.site.Faults.Active(faultCannotFindVM),
		nameless:   h.site.Faults.Active(fault.ToolsOmitHostname),
	}, err
}

// toolsReport is what vCenter shows of a guest. Like a real one, it includes a link-local address.
func toolsReport(vm *simulator.VirtualMachine, g guest) []types.PropertyChange {
	state, tools := types.VirtualMachineGuestStateNotRunning, types.VirtualMachineToolsRunningStatusGuestToolsNotRunning
	var hostname, address string
	nics := []types.GuestNicInfo{}
	if g.reported {
		state, tools = types.VirtualMachineGuestStateRunning, types.VirtualMachineToolsRunningStatusGuestToolsRunning
		address = g.host.Spec.Address.String()
		if !g.nameless {
			hostname = g.host.Spec.Hostname
		}
		for _, device := range object.VirtualDeviceList(vm.Config.Hardware.Device).SelectByType((*types.VirtualEthernetCard)(nil)) {
			card := device.(types.BaseVirtualEthernetCard).GetVirtualEthernetCard()
			nics = append(nics, types.GuestNicInfo{
				Network: network, MacAddress: card.MacAddress, Connected: true, DeviceConfigId: card.Key,
			})
		}
		if len(nics) > 0 {
			nics[0].IpAddress = []string{address, fmt.Sprintf("fe80::250:56ff:fe00:%x", g.host.Spec.Address.As4()[3])}
		}
	}
	return []types.PropertyChange{
		{Name: "guest.guestState", Val: string(state)},
		{Name: "guest.toolsRunningStatus", Val: string(tools)},
		{Name: "guest.hostName", Val: hostname},
		{Name: "guest.ipAddress", Val: address},
		{Name: "guest.net", Val: nics},
		{Name: "summary.guest.toolsRunningStatus", Val: string(tools)},
		{Name: "summary.guest.hostName", Val: hostname},
		{Name: "summary.guest.ipAddress", Val: address},
	}
}

// lookup is the cloud controller's view: it finds a Node's VM by the UUID that the kubelet read.
func (h *hypervisor) lookup(_ context.Context, node *corev1.Node) (cloudcontroller.Instance, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for ref, g := range h.guests {
		if g.providerID != node.Spec.ProviderID && g.host.Spec.UUID != node.Status.NodeInfo.SystemUUID {
			continue
		}
		if h.registry.Get(ref) == nil || g.nameless || g.misplaced && h.site.Faults.Active(faultCannotFindVM) {
			break
		}
		address := g.host.Spec.Address.String()
		return cloudcontroller.Instance{
			ProviderID: g.providerID,
			Type:       g.size,
			Off:        g.host.State() == power.Stopped,
			Addresses: []corev1.NodeAddress{
				{Type: corev1.NodeExternalIP, Address: address},
				{Type: corev1.NodeInternalIP, Address: address},
				{Type: corev1.NodeHostName, Address: g.host.Spec.Hostname},
			},
		}, nil
	}
	return cloudcontroller.Instance{}, cloudcontroller.ErrNotFound
}

func (h *hypervisor) inventory(ctx context.Context) []string {
	// A destroyed VM's host lags behind it, and must not pass for a leak.
	h.reap(ctx)
	var lines []string
	h.eachVM(ctx, func(_ *simulator.Context, vm *simulator.VirtualMachine) {
		kind := "instance "
		if vm.Config.Template {
			kind = "template "
		}
		lines = append(lines, kind+vm.Name)
	})
	slices.Sort(lines)
	return lines
}

package vsphere

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
)

const providerScheme = "vsphere://"

// vm is a virtual machine as it was when it was looked up.
type vm struct {
	center *vCenter
	handle *object.VirtualMachine
	// madeWith is set on a VM that was found by its Ref, as each one is before it is destroyed.
	madeWith furtherDisks
	mo.VirtualMachine
}

// search picks VMs on one vCenter.
type search func(context.Context, *vim25.Client) ([]types.ManagedObjectReference, error)

func (a *adapter) CheckAccess(ctx context.Context) error {
	s, err := a.loadSite(ctx)
	if err != nil {
		return err
	}
	for _, center := range s.vCenters {
		if _, err := center.connect(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (a *adapter) Instance(ctx context.Context, ref platform.Ref) (platform.Instance, error) {
	found, err := a.find(ctx, ref)
	if err != nil {
		return platform.Instance{}, err
	}
	if found == nil {
		return instance.NotFound(ref), nil
	}
	return found.describe(), nil
}

// Stop cuts the power, which needs no help from the guest.
func (a *adapter) Stop(ctx context.Context, ref platform.Ref) error {
	return a.power(ctx, ref, types.VirtualMachinePowerStatePoweredOff)
}

func (a *adapter) Start(ctx context.Context, ref platform.Ref) error {
	return a.power(ctx, ref, types.VirtualMachinePowerStatePoweredOn)
}

func (a *adapter) power(ctx context.Context, ref platform.Ref, want types.VirtualMachinePowerState) error {
	found, err := a.find(ctx, ref)
	if err != nil {
		return err
	}
	if found == nil {
		return fmt.Errorf("VM %s is gone", instance.Label(ref))
	}
	return found.power(ctx, want)
}

// find returns nil for a VM that does not exist, which it can say only if every vCenter answered.
func (a *adapter) find(ctx context.Context, ref platform.Ref) (*vm, error) {
	var by search
	uuid, templateUUID, _ := strings.Cut(ref.ID, "/")
	switch {
	case ref.ID != "":
		by = byUUID(uuid, true)
	case strings.HasPrefix(ref.ProviderID, providerScheme):
		by = byUUID(strings.TrimPrefix(ref.ProviderID, providerScheme), false)
	case ref.ProviderID != "":
		return nil, fmt.Errorf("providerID %q does not name a vSphere VM", ref.ProviderID)
	case ref.Name != "":
		by = byName(func(name string) bool { return name == ref.Name })
	default:
		return nil, instance.ErrEmptyRef
	}
	found, err := a.findAll(ctx, by)
	switch len(found) {
	case 0:
		return nil, err
	case 1:
		found[0].madeWith = a.madeWith(found[0], templateUUID)
		return found[0], nil
	default:
		return nil, fmt.Errorf("%d VMs answer to %s", len(found), instance.Label(ref))
	}
}

// findAll returns what the vCenters that answered have, and the first error of the others.
func (a *adapter) findAll(ctx context.Context, by search) (found []*vm, failure error) {
	s, err := a.loadSite(ctx)
	if err != nil {
		return nil, err
	}
	for _, center := range s.vCenters {
		vms, err := center.find(ctx, by)
		found, failure = append(found, vms...), cmp.Or(failure, err)
	}
	return found, failure
}

func (v *vCenter) find(ctx context.Context, by search) ([]*vm, error) {
	client, err := v.connect(ctx)
	if err != nil {
		return nil, err
	}
	refs, err := by(ctx, client)
	if err != nil {
		return nil, v.explain("looking for VMs", err)
	}
	var found []*vm
	for _, ref := range refs {
		one, err := v.read(ctx, object.NewVirtualMachine(client, ref))
		if vanished(err) {
			continue
		}
		if err != nil {
			return nil, v.explain("reading a VM", err)
		}
		found = append(found, one)
	}
	return found, nil
}

func (v *vCenter) read(ctx context.Context, handle *object.VirtualMachine) (*vm, error) {
	one := &vm{center: v, handle: handle}
	properties := []string{"name", "parent", "config", "guest", "runtime.powerState", "recentTask"}
	return one, handle.Properties(ctx, handle.Reference(), properties, &one.VirtualMachine)
}

// byUUID takes vCenter's instance UUID, or else the BIOS UUID that a providerID holds.
func byUUID(uuid string, instanceUUID bool) search {
	return func(ctx context.Context, client *vim25.Client) ([]types.ManagedObjectReference, error) {
		found, err := object.NewSearchIndex(client).FindByUuid(ctx, nil, strings.ToLower(uuid), true, &instanceUUID)
		if err != nil || found == nil {
			return nil, err
		}
		return []types.ManagedObjectReference{found.Reference()}, nil
	}
}

func byName(match func(string) bool) search {
	return func(ctx context.Context, client *vim25.Client) ([]types.ManagedObjectReference, error) {
		kind := []string{"VirtualMachine"}
		all, err := view.NewManager(client).CreateContainerView(ctx, client.ServiceContent.RootFolder, kind, true)
		if err != nil {
			return nil, err
		}
		defer all.Destroy(ctx) //nolint:errcheck // A view that is left ends with the session.
		var named []mo.ManagedEntity
		if err := all.Retrieve(ctx, kind, []string{"name"}, &named); err != nil {
			return nil, err
		}
		var refs []types.ManagedObjectReference
		for _, entity := range named {
			if match(entity.Name) {
				refs = append(refs, entity.Self)
			}
		}
		return refs, nil
	}
}

func (v *vm) describe() platform.Instance {
	out := platform.Instance{Name: v.Name, State: platform.Stopped, Detail: string(v.Runtime.PowerState)}
	if v.Config == nil {
		out.State, out.Detail = platform.Pending, "being created, or inaccessible"
		return out
	}
	out.ID = v.Config.InstanceUuid
	if v.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOn {
		out.State = platform.Running
	}
	if guest := v.Guest; guest != nil {
		out.Detail += fmt.Sprintf(", guest %s, tools %s", cmp.Or(guest.GuestState, "unknown"), cmp.Or(guest.ToolsRunningStatus, "unknown"))
		if guest.HostName == "" {
			out.Detail += ", no host name" // The cloud controller passes over such a VM.
		}
		out.DNSNames = instance.AddName(nil, guest.HostName)
		out.PrivateIPs = instance.AddIP(nil, guest.IpAddress)
		for _, nic := range guest.Net {
			for _, ip := range nic.IpAddress {
				out.PrivateIPs = instance.AddIP(out.PrivateIPs, ip)
			}
		}
	}
	return out
}

func (v *vm) extraConfig(key string) string {
	if v.Config == nil {
		return ""
	}
	value, _ := object.OptionValueList(v.Config.ExtraConfig).GetString(key)
	return value
}

func (v *vm) power(ctx context.Context, want types.VirtualMachinePowerState) error {
	if v.Runtime.PowerState == want {
		return nil
	}
	operate := v.handle.PowerOff
	if want == types.VirtualMachinePowerStatePoweredOn {
		operate = v.handle.PowerOn
	}
	err := runTask(ctx, operate)
	var raced *types.InvalidPowerState
	if _, ok := fault.As(err, &raced); ok && raced.ExistingState == want {
		return nil
	}
	return v.center.explain(fmt.Sprintf("setting VM %s to %s", v.Name, want), err)
}

func runTask(ctx context.Context, start func(context.Context) (*object.Task, error)) error {
	task, err := start(ctx)
	if err != nil {
		return err
	}
	return task.Wait(ctx)
}

func vanished(err error) bool { return err != nil && fault.Is(err, &types.ManagedObjectNotFound{}) }

package vsphere

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
)

var (
	powerPrivileges   = []string{"VirtualMachine.Interact.PowerOn", "VirtualMachine.Interact.PowerOff"}
	destroyPrivileges = []string{"VirtualMachine.Interact.PowerOff", "VirtualMachine.Config.RemoveDisk", "VirtualMachine.Inventory.Delete"}
	// clonePrivileges are for the new VM, and for what the clone request changes about it.
	clonePrivileges = []string{
		"VirtualMachine.Inventory.CreateFromExisting",
		"VirtualMachine.Config.AddNewDisk",
		"VirtualMachine.Config.AddRemoveDevice",
		"VirtualMachine.Config.AdvancedConfig",
		"VirtualMachine.Config.Annotation",
		"VirtualMachine.Config.CPUCount",
		"VirtualMachine.Config.DiskExtend",
		"VirtualMachine.Config.EditDevice",
		"VirtualMachine.Config.Memory",
		"VirtualMachine.Config.Settings",
	}
)

// claim is the privileges that must be held on one entity. There is none to check if the entity is nil.
type claim struct {
	where      string
	entity     *types.ManagedObjectReference
	privileges []string
}

// MissingPermissions asks vCenter which privileges the session holds.
// A worker's VM stands for the VMs that the Machine API will put beside it.
func (a *adapter) MissingPermissions(ctx context.Context, use platform.Use, sample platform.Ref) ([]string, error) {
	if use == platform.Provisioning {
		p, err := a.place(ctx)
		if err != nil {
			return nil, err
		}
		return p.template.center.missing(ctx, p.claims()...)
	}
	// Reading takes no privilege: a session can read every VM that it can see.
	privileges := map[platform.Use][]string{platform.SwitchingPower: powerPrivileges, platform.Terminating: destroyPrivileges}[use]
	if privileges == nil {
		return nil, nil
	}
	m, err := a.find(ctx, sample)
	if err != nil {
		return nil, err
	}
	if m == nil {
		return nil, fmt.Errorf("no VM answers to %s", instance.Label(sample))
	}
	return m.center.missing(ctx, claim{"VM " + m.Name, new(m.Reference()), privileges})
}

func (p *placement) claims() []claim {
	copying := "VirtualMachine.Provisioning.Clone"
	if p.template.Config.Template {
		copying = "VirtualMachine.Provisioning.DeployTemplate"
	}
	return []claim{
		{"the template", new(p.template.Reference()), []string{copying}},
		{"the folder", new(p.folder.Reference()), slices.Compact(slices.Concat(clonePrivileges, powerPrivileges, destroyPrivileges))},
		{"the resource pool", p.location.Pool, []string{"Resource.AssignVMToPool"}},
		{"the datastore", p.location.Datastore, []string{"Datastore.AllocateSpace"}},
		{"the network", p.portGroup, []string{"Network.Assign"}},
	}
}

func (v *vCenter) missing(ctx context.Context, claims ...claim) (missing []string, _ error) {
	client, err := v.connect(ctx)
	if err != nil {
		return nil, err
	}
	current, err := session.NewManager(client).UserSession(ctx)
	if err == nil && current == nil {
		err = errors.New("it has ended")
	}
	if err != nil {
		return nil, v.explain("checking the session", err)
	}
	for _, each := range claims {
		if each.entity == nil {
			continue
		}
		held, err := object.NewAuthorizationManager(client).HasPrivilegeOnEntity(ctx, *each.entity, current.Key, each.privileges)
		if err != nil {
			return nil, v.explain("reading the privileges on "+each.where, err, current.Key)
		}
		for i, privilege := range each.privileges {
			if i >= len(held) || !held[i] {
				missing = append(missing, privilege+" on "+each.where)
			}
		}
	}
	return missing, nil
}

package azure

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
	"github.com/nodelife/nodelife/platforms/internal/poll"
)

const clusterTagPrefix = "kubernetes.io_cluster."

// item is what the four kinds of resource have in common.
type item struct {
	id, name *string
	tags     map[string]*string
	// dataDisks is set for a VM only.
	dataDisks []*armcompute.DataDisk
}

type kind struct {
	name   string
	list   func(context.Context) ([]item, error)
	remove func(ctx context.Context, name string) error
}

// kinds is in the order of removal: a VM holds its NIC and disks, and a NIC its address.
func (c *client) kinds() []kind {
	return []kind{
		{platform.InstanceKind, c.listVMs, func(ctx context.Context, name string) error {
			poller, err := c.vms.BeginDelete(ctx, c.group, name, nil)
			return finish(ctx, poller, err)
		}},
		{"nic", c.listNICs, func(ctx context.Context, name string) error {
			poller, err := c.nics.BeginDelete(ctx, c.group, name, nil)
			return finish(ctx, poller, err)
		}},
		{"disk", c.listDisks, func(ctx context.Context, name string) error {
			poller, err := c.disks.BeginDelete(ctx, c.group, name, nil)
			return finish(ctx, poller, err)
		}},
		{"address", c.listAddresses, func(ctx context.Context, name string) error {
			poller, err := c.addresses.BeginDelete(ctx, c.group, name, nil)
			return finish(ctx, poller, err)
		}},
	}
}

func (c *client) listVMs(ctx context.Context) ([]item, error) {
	return collect(ctx, c.vms.NewListPager(c.group, nil),
		func(page armcompute.VirtualMachinesClientListResponse) []*armcompute.VirtualMachine {
			return page.Value
		},
		func(vm *armcompute.VirtualMachine) item {
			return item{id: vm.ID, name: vm.Name, tags: vm.Tags, dataDisks: dataDisksOf(vm)}
		})
}

func (c *client) listNICs(ctx context.Context) ([]item, error) {
	return collect(ctx, c.nics.NewListPager(c.group, nil),
		func(page armnetwork.InterfacesClientListResponse) []*armnetwork.Interface { return page.Value },
		func(nic *armnetwork.Interface) item { return item{id: nic.ID, name: nic.Name, tags: nic.Tags} })
}

func (c *client) listDisks(ctx context.Context) ([]item, error) {
	return collect(ctx, c.disks.NewListByResourceGroupPager(c.group, nil),
		func(page armcompute.DisksClientListByResourceGroupResponse) []*armcompute.Disk { return page.Value },
		func(disk *armcompute.Disk) item { return item{id: disk.ID, name: disk.Name, tags: disk.Tags} })
}

func (c *client) listAddresses(ctx context.Context) ([]item, error) {
	return collect(ctx, c.addresses.NewListPager(c.group, nil),
		func(page armnetwork.PublicIPAddressesClientListResponse) []*armnetwork.PublicIPAddress {
			return page.Value
		},
		func(ip *armnetwork.PublicIPAddress) item { return item{id: ip.ID, name: ip.Name, tags: ip.Tags} })
}

// Marked lists resources in an order in which they can be removed.
func (a *adapter) Marked(ctx context.Context, machinePrefix string) ([]platform.Resource, error) {
	c, err := a.sweeper(ctx, machinePrefix)
	if err != nil {
		return nil, err
	}
	var marked []platform.Resource
	for _, kind := range c.kinds() {
		items, err := kind.list(ctx)
		if err != nil {
			return nil, c.explain(fmt.Sprintf("listing each %s of %s", kind.name, c.group), err)
		}
		for _, it := range items {
			ours, err := a.ours(ctx, kind, it, machinePrefix)
			if err != nil {
				return nil, err
			}
			if ours {
				marked = append(marked, platform.Resource{Kind: kind.name, ID: ptr.Deref(it.id, ""), Name: *it.name})
			}
		}
	}
	return marked, nil
}

func (a *adapter) Terminate(ctx context.Context, machinePrefix string, resource platform.Resource) error {
	c, err := a.sweeper(ctx, machinePrefix)
	if err != nil {
		return err
	}
	refusal := fmt.Errorf("refusing to delete %s %s: %w", resource.Kind, resource.ID, platform.ErrNotOurs)
	kinds := c.kinds()
	k := slices.IndexFunc(kinds, func(k kind) bool { return k.name == resource.Kind })
	if k < 0 || !strings.Contains(strings.ToLower(resource.ID), strings.ToLower("/resourceGroups/"+c.group+"/")) {
		return refusal
	}

	deleted := false
	return poll.Until(ctx, resource.Kind+" "+resource.Name+" to be gone", func(ctx context.Context) (bool, error) {
		items, err := kinds[k].list(ctx)
		if err != nil {
			return false, c.explain("listing", err)
		}
		// Azure changes the case of an ID from one answer to the next.
		i := slices.IndexFunc(items, func(it item) bool { return strings.EqualFold(ptr.Deref(it.id, ""), resource.ID) })
		if i < 0 {
			return true, nil
		}
		switch ours, err := a.ours(ctx, kinds[k], items[i], machinePrefix); {
		case err != nil:
			return false, err
		case !ours:
			return false, refusal
		case deleted:
			return false, nil
		}
		if err := a.checkDataDisks(ctx, items[i]); err != nil {
			return false, err
		}
		if err = kinds[k].remove(ctx, *items[i].name); err != nil && !notFound(err) && !reserved(err) {
			return false, c.explain("deleting it", err)
		}
		deleted = !reserved(err)
		return false, nil
	})
}

func (a *adapter) sweeper(ctx context.Context, machinePrefix string) (*client, error) {
	if err := instance.CheckPrefix(a.cluster, machinePrefix); err != nil {
		return nil, err
	}
	return a.connect(ctx)
}

// ours judges something in the cluster's resource group. Older releases tag nothing but the
// group, so a cluster tag is not required; another cluster's is a veto.
func (a *adapter) ours(ctx context.Context, kind kind, it item, machinePrefix string) (bool, error) {
	for key := range it.tags {
		if owner, ok := strings.CutPrefix(key, clusterTagPrefix); ok && !strings.EqualFold(owner, a.infraID()) {
			return false, nil
		}
	}
	if kind.name == "address" {
		machinePrefix = a.infraID() + "-" + machinePrefix
	}
	named := strings.HasPrefix(ptr.Deref(it.name, ""), machinePrefix)
	if named && kind.name == "disk" {
		return a.madeByMachineAPI(ctx, *it.name)
	}
	return named, nil
}

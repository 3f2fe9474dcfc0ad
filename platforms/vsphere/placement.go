package vsphere

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/nodelife/nodelife/platforms/internal/setting"
)

const (
	envTemplate      = "NODELIFE_VSPHERE_TEMPLATE"
	envFailureDomain = "NODELIFE_VSPHERE_FAILURE_DOMAIN"
	envDatacenter    = "GOVC_DATACENTER"
	envDatastore     = "GOVC_DATASTORE"
	envFolder        = "GOVC_FOLDER"
	envResourcePool  = "GOVC_RESOURCE_POOL"
	envNetwork       = "GOVC_NETWORK"
)

// placement is what a new VM is cloned from, and where it goes.
type placement struct {
	template *vm
	folder   *object.Folder
	location types.VirtualMachineRelocateSpec
	// network is nil to keep the template's.
	network   types.BaseVirtualDeviceBackingInfo
	portGroup *types.ManagedObjectReference
}

// failureDomain returns the placement that the cluster names, with the user's settings laid over it.
func (a *adapter) failureDomain(ws workspace) (server string, _ configv1.VSpherePlatformTopology, _ error) {
	getenv, domains := a.cluster.Getenv, a.spec().FailureDomains
	domain := configv1.VSpherePlatformFailureDomainSpec{Server: ws.Server, Topology: configv1.VSpherePlatformTopology{
		Datacenter: ws.Datacenter, Datastore: ws.Datastore, Folder: ws.Folder, ResourcePool: ws.ResourcePool,
	}}
	name := getenv(envFailureDomain)
	i := slices.IndexFunc(domains, func(d configv1.VSpherePlatformFailureDomainSpec) bool { return d.Name == name })
	if name != "" && i < 0 {
		return "", domain.Topology, setting.Wrong(envFailureDomain, "the cluster has no failure domain %q", name)
	}
	if name == "" {
		// A datacenter of the user's must not be mixed with the datastore and pool of another.
		i = max(0, slices.IndexFunc(domains, func(d configv1.VSpherePlatformFailureDomainSpec) bool {
			return path.Base(d.Topology.Datacenter) == path.Base(getenv(envDatacenter))
		}))
	}
	if len(domains) > 0 {
		domain = domains[i]
	}

	t := domain.Topology
	if t.ResourcePool == "" && t.ComputeCluster != "" {
		t.ResourcePool = path.Join(t.ComputeCluster, "Resources")
	}
	t.Template = cmp.Or(getenv(envTemplate), t.Template)
	t.Datacenter = cmp.Or(getenv(envDatacenter), t.Datacenter)
	t.Datastore = cmp.Or(getenv(envDatastore), t.Datastore)
	t.Folder = cmp.Or(getenv(envFolder), t.Folder)
	t.ResourcePool = cmp.Or(getenv(envResourcePool), t.ResourcePool)
	if network := getenv(envNetwork); network != "" {
		t.Networks = []string{network}
	}
	return domain.Server, t, nil
}

// place resolves every name, so that a wrong one is found before anything is made.
func (a *adapter) place(ctx context.Context) (*placement, error) {
	s, err := a.loadSite(ctx)
	if err != nil {
		return nil, err
	}
	server, topology, err := a.failureDomain(s.workspace)
	if err != nil {
		return nil, err
	}
	center := s.vCenters[max(0, slices.IndexFunc(s.vCenters, func(v *vCenter) bool { return strings.EqualFold(v.name, server) }))]
	client, err := center.connect(ctx)
	if err != nil {
		return nil, err
	}
	if topology.Template == "" {
		return nil, setting.Missing(envTemplate, "the cluster does not name its RHCOS template")
	}

	finder := find.NewFinder(client)
	datacenter, err := finder.DatacenterOrDefault(ctx, topology.Datacenter)
	if err != nil {
		return nil, center.lookupError(envDatacenter, err)
	}
	finder.SetDatacenter(datacenter)

	p := &placement{}
	if p.template, err = center.template(ctx, finder, topology.Template); err != nil {
		return nil, err
	}
	if p.folder, err = a.folder(ctx, finder, datacenter, topology.Folder); err != nil {
		return nil, center.lookupError(envFolder, err)
	}
	if topology.ResourcePool != "" {
		// The installer writes <cluster>//Resources.
		topology.ResourcePool = path.Clean(topology.ResourcePool)
	}
	pool, err := finder.ResourcePoolOrDefault(ctx, topology.ResourcePool)
	if err != nil {
		return nil, center.lookupError(envResourcePool, err)
	}
	p.location.Pool = types.NewReference(pool.Reference())
	if topology.Datastore != "" {
		datastore, err := finder.Datastore(ctx, topology.Datastore)
		if err != nil {
			return nil, center.lookupError(envDatastore, err)
		}
		p.location.Datastore = types.NewReference(datastore.Reference())
	}
	if len(topology.Networks) > 0 {
		network, err := networkOf(ctx, finder, pool, topology.Networks[0])
		if err == nil {
			p.portGroup = new(network.Reference())
			p.network, err = network.EthernetCardBackingInfo(ctx)
		}
		if err != nil {
			return nil, center.lookupError(envNetwork, err)
		}
	}
	return p, nil
}

// networkOf looks among the networks of the pool's compute cluster, as the Machine API does.
// Another cluster's switch may have a port group of the same name.
func networkOf(ctx context.Context, finder *find.Finder, pool *object.ResourcePool, name string) (object.NetworkReference, error) {
	named, err := finder.NetworkList(ctx, name)
	if err != nil || len(named) < 2 {
		return finder.Network(ctx, name)
	}
	owner, err := pool.Owner(ctx)
	if err != nil {
		return nil, err
	}
	var compute mo.ComputeResource
	if err := pool.Properties(ctx, owner.Reference(), []string{"network"}, &compute); err != nil {
		return nil, err
	}
	named = slices.DeleteFunc(named, func(network object.NetworkReference) bool {
		return !slices.Contains(compute.Network, network.Reference())
	})
	if len(named) != 1 {
		return finder.Network(ctx, name) // Its error says that the name is ambiguous.
	}
	return named[0], nil
}

func (v *vCenter) template(ctx context.Context, finder *find.Finder, name string) (*vm, error) {
	handle, err := finder.VirtualMachine(ctx, name)
	if err != nil {
		return nil, v.lookupError(envTemplate, err)
	}
	template, err := v.read(ctx, handle)
	switch {
	case err != nil:
		return nil, v.explain("reading template "+name, err)
	case template.Config == nil:
		return nil, setting.Wrong(envTemplate, "template %s is inaccessible", name)
	case template.Runtime.PowerState != types.VirtualMachinePowerStatePoweredOff:
		return nil, setting.Wrong(envTemplate, "%s is a VM that has booted, and Ignition runs only on a first boot", name)
	}
	return template, nil
}

// folder falls back on the installer's choice, and then on the datacenter's top folder.
func (a *adapter) folder(ctx context.Context, finder *find.Finder, datacenter *object.Datacenter, name string) (*object.Folder, error) {
	if name != "" {
		return finder.Folder(ctx, name)
	}
	top := path.Join(datacenter.InventoryPath, "vm")
	folder, err := finder.Folder(ctx, path.Join(top, a.infraID()))
	if errors.As(err, new(*find.NotFoundError)) {
		return finder.Folder(ctx, top)
	}
	return folder, err
}

// lookupError blames the setting for a name that matches nothing or too much.
func (v *vCenter) lookupError(name string, err error) error {
	if errors.As(err, new(*find.NotFoundError)) || errors.As(err, new(*find.MultipleFoundError)) ||
		errors.As(err, new(*find.DefaultNotFoundError)) || errors.As(err, new(*find.DefaultMultipleFoundError)) {
		return setting.Wrong(name, "vCenter %s: %w", v.name, err)
	}
	return v.explain("resolving "+name, err)
}

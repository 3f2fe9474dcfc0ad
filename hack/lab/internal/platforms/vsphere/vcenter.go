package vsphere

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vapi/rest"
	_ "github.com/vmware/govmomi/vapi/simulator" // the actuator logs in to the tagging API too
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// The vCenter's only user. The password is a dummy, spelled to be easy to search for.
const (
	username = "administrator@vsphere.local"
	password = "lab-dummy-secret-vsphere-password"
)

// The names that vcsim gives to its inventory.
const (
	datacenter   = "DC0"
	cluster      = "/DC0/host/DC0_C0"
	resourcePool = cluster + "/Resources"
	datastore    = "/DC0/datastore/LocalDS_0"
	network      = "DC0_DVPG0"
)

// vcenter is vcsim, with what an installer prepares in it.
type vcenter struct {
	infraID string
	// client is the lab's own session, for an administrator's work.
	client     *govmomi.Client
	finder     *find.Finder
	hypervisor *hypervisor
	actuator   actuatorWrites
}

func (v *vcenter) folder() string       { return "/" + datacenter + "/vm/" + v.infraID }
func (v *vcenter) templateName() string { return v.infraID + "-rhcos" }
func (v *vcenter) template() string     { return v.folder() + "/" + v.templateName() }

// startVCenter serves vcsim at address until ctx ends.
func startVCenter(ctx context.Context, s provider.Site, address string) (*vcenter, error) {
	model, err := newModel(s.Dir)
	if err != nil {
		return nil, err
	}
	v := &vcenter{infraID: s.InfraID, hypervisor: newHypervisor(s, model.Map())}
	v.actuator.faults = s.Faults
	completeClones(model.Map(), v.hypervisor.cloned)
	model.Service.Listen = &url.URL{Host: address, User: url.UserPassword(username, password)}
	model.Service.TLS = &tls.Config{Certificates: []tls.Certificate{s.ServingCert}, MinVersion: tls.VersionTLS12}
	model.Service.RegisterEndpoints = true
	// This pattern is more exact than the one that vcsim adds for itself.
	model.Service.ServeMux = http.NewServeMux()
	model.Service.ServeMux.Handle("POST /sdk", v.actuator.middleware().Before(http.HandlerFunc(model.Service.ServeSDK)))
	server := model.Service.NewServer()
	context.AfterFunc(ctx, func() {
		server.CloseClientConnections()
		server.Close()
	})

	// The server is this very process, so there is nothing to verify.
	if v.client, err = govmomi.NewClient(ctx, server.URL, true); err != nil {
		return nil, fmt.Errorf("logging in to vcsim: %w", err)
	}
	v.finder = find.NewFinder(v.client.Client)
	dc, err := v.finder.Datacenter(ctx, datacenter)
	if err != nil {
		return nil, fmt.Errorf("finding the datacenter: %w", err)
	}
	v.finder.SetDatacenter(dc)
	if err := v.importTemplate(ctx); err != nil {
		return nil, fmt.Errorf("importing the RHCOS template: %w", err)
	}
	go v.hypervisor.run(ctx)
	return v, nil
}

// newModel builds one cluster with no VMs, and keeps its datastore under dir.
func newModel(dir string) (*simulator.Model, error) {
	model := simulator.VPX()
	model.Host, model.ClusterHost, model.Machine = 0, 1, 0
	// vcsim has no setting for where its files go, and they must go with the lab.
	previous := os.TempDir()
	if err := errors.Join(os.Setenv("TMPDIR", dir), model.Create(), os.Setenv("TMPDIR", previous)); err != nil {
		return nil, fmt.Errorf("building vcsim's inventory: %w", err)
	}
	return model, nil
}

func (v *vcenter) importTemplate(ctx context.Context) error {
	root, err := v.finder.DefaultFolder(ctx)
	if err != nil {
		return err
	}
	folder, err := root.CreateFolder(ctx, v.infraID)
	if err != nil {
		return err
	}
	pool, err := v.finder.ResourcePool(ctx, resourcePool)
	if err != nil {
		return err
	}
	store, err := v.finder.Datastore(ctx, datastore)
	if err != nil {
		return err
	}
	devices, err := v.templateDevices(ctx, store)
	if err != nil {
		return err
	}
	task, err := folder.CreateVM(ctx, types.VirtualMachineConfigSpec{
		Name:         v.templateName(),
		Version:      "vmx-15",
		GuestId:      string(types.VirtualMachineGuestOsIdentifierRhel8_64Guest),
		NumCPUs:      2,
		MemoryMB:     4096,
		Files:        &types.VirtualMachineFileInfo{VmPathName: "[" + store.Name() + "]"},
		DeviceChange: devices,
	}, pool, nil)
	template, err := v.createdVM(ctx, task, err)
	if err != nil {
		return err
	}
	v.hypervisor.imported(template.Reference())
	return template.MarkAsTemplate(ctx)
}

func (v *vcenter) templateDevices(ctx context.Context, store *object.Datastore) ([]types.BaseVirtualDeviceConfigSpec, error) {
	portgroup, err := v.finder.Network(ctx, network)
	if err != nil {
		return nil, err
	}
	backing, err := portgroup.EthernetCardBackingInfo(ctx)
	if err != nil {
		return nil, err
	}
	var devices object.VirtualDeviceList
	nic, err := devices.CreateEthernetCard("vmxnet3", backing)
	if err != nil {
		return nil, err
	}
	scsi, err := devices.CreateSCSIController("pvscsi")
	if err != nil {
		return nil, err
	}
	devices = append(devices, scsi)
	disk := devices.CreateDisk(scsi.(types.BaseVirtualController), store.Reference(), "")
	disk.CapacityInKB = 16 << 20
	return append(devices, disk, nic).ConfigSpec(types.VirtualDeviceConfigSpecOperationAdd)
}

// createdVM waits for the task that a call returned, and returns the VM that it made.
func (v *vcenter) createdVM(ctx context.Context, task *object.Task, callErr error) (*object.VirtualMachine, error) {
	if callErr != nil {
		return nil, callErr
	}
	info, err := task.WaitForResult(ctx)
	if err != nil {
		return nil, err
	}
	return object.NewVirtualMachine(v.client.Client, info.Result.(types.ManagedObjectReference)), nil
}

// createClusterTag makes the tag that the actuator attaches to each of its VMs.
func (v *vcenter) createClusterTag(ctx context.Context) error {
	session := rest.NewClient(v.client.Client)
	if err := session.Login(ctx, url.UserPassword(username, password)); err != nil {
		return fmt.Errorf("logging in to the tagging API: %w", err)
	}
	manager := tags.NewManager(session)
	category, err := manager.CreateCategory(ctx, &tags.Category{Name: "openshift-" + v.infraID, Cardinality: "SINGLE"})
	if err != nil {
		return fmt.Errorf("creating the cluster's tag category: %w", err)
	}
	if _, err := manager.CreateTag(ctx, &tags.Tag{Name: v.infraID, CategoryID: category}); err != nil {
		return fmt.Errorf("creating the cluster's tag: %w", err)
	}
	return nil
}

// addVM clones the template and powers the clone on, as a UPI administrator's script does.
func (v *vcenter) addVM(ctx context.Context, name string, extraConfig []types.BaseOptionValue) (*object.VirtualMachine, error) {
	template, err := v.finder.VirtualMachine(ctx, v.template())
	if err != nil {
		return nil, err
	}
	folder, err := v.finder.Folder(ctx, v.folder())
	if err != nil {
		return nil, err
	}
	pool, err := v.finder.ResourcePool(ctx, resourcePool)
	if err != nil {
		return nil, err
	}
	task, err := template.Clone(ctx, folder, name, types.VirtualMachineCloneSpec{
		Location: types.VirtualMachineRelocateSpec{Pool: types.NewReference(pool.Reference())},
		Config:   &types.VirtualMachineConfigSpec{NumCPUs: cpus, MemoryMB: memoryMiB, ExtraConfig: extraConfig},
		PowerOn:  true,
	})
	return v.createdVM(ctx, task, err)
}

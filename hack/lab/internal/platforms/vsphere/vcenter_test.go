package vsphere

import (
	"context"
	"crypto/tls"
	"errors"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/cert"

	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/providertest"
)

func newVCenter(t *testing.T) (*vcenter, *providertest.Hardware) {
	t.Helper()
	s, hardware := providertest.New(t)
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	providertest.Must(t, err)
	s.ServingCert, err = tls.X509KeyPair(certPEM, keyPEM)
	providertest.Must(t, err)
	v, err := startVCenter(t.Context(), s, "127.0.0.1:0")
	providertest.Must(t, err)
	return v, hardware
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, 30*time.Second, true,
		func(context.Context) (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("never saw %s", what)
	}
}

func finish(t *testing.T, start func(context.Context) (*object.Task, error)) {
	t.Helper()
	task, err := start(t.Context())
	providertest.Must(t, err)
	providertest.Must(t, task.Wait(t.Context()))
}

func properties(t *testing.T, vm *object.VirtualMachine) mo.VirtualMachine {
	t.Helper()
	var props mo.VirtualMachine
	providertest.Must(t, vm.Properties(t.Context(), vm.Reference(), []string{"guest", "config"}, &props))
	return props
}

func boot(t *testing.T, v *vcenter, name string) (*object.VirtualMachine, *corev1.Node) {
	t.Helper()
	vm, err := v.addVM(t.Context(), name, guestinfo(name, []byte(providertest.Stub)))
	providertest.Must(t, err)
	eventually(t, name+" report its host name", func() bool { return properties(t, vm).Guest.HostName == name })
	node := &corev1.Node{}
	node.Status.NodeInfo.SystemUUID = firmwareUUID(properties(t, vm).Config.Uuid)
	return vm, node
}

func TestAHostFollowsItsVM(t *testing.T) {
	v, hardware := newVCenter(t)
	vm, node := boot(t, v, "w")
	props := properties(t, vm)
	providertest.Equal(t, "guest addresses", props.Guest.Net[0].IpAddress, "[10.0.0.10 fe80::250:56ff:fe00:a]")
	found, err := object.NewSearchIndex(v.client.Client).FindAllByUuid(t.Context(), nil, props.Config.Uuid, true, nil)
	providertest.Must(t, err)
	providertest.Equal(t, "VMs with its UUID", len(found), 1)
	view, err := v.hypervisor.lookup(t.Context(), node)
	providertest.Must(t, err)
	providertest.Equal(t, "provider ID", view.ProviderID, "vsphere://"+props.Config.Uuid)
	providertest.Equal(t, "Node addresses", providertest.Addresses(view.Addresses), "ExternalIP=10.0.0.10 InternalIP=10.0.0.10 Hostname=w")

	finish(t, vm.Reset)
	eventually(t, "a second boot", func() bool {
		_, boots := hardware.Counts()
		return boots == 2
	})
	finish(t, vm.PowerOff)
	eventually(t, "the host go off", func() bool { return len(hardware.Running()) == 0 && properties(t, vm).Guest.IpAddress == "" })
	finish(t, vm.Destroy)
	eventually(t, "the host go", func() bool {
		hosts, _ := hardware.Counts()
		return hosts == 0
	})
	providertest.Equal(t, "inventory", v.hypervisor.inventory(t.Context()), "[template lab-test0-rhcos]")
}

func TestOnlyAWellConfiguredCloneOfTheTemplateBoots(t *testing.T) {
	v, hardware := newVCenter(t)
	ctx := t.Context()
	_, err := v.addVM(ctx, "no-guestinfo", nil)
	providertest.Must(t, err)
	worker, _ := boot(t, v, "w")
	folder, err := v.finder.Folder(ctx, v.folder())
	providertest.Must(t, err)
	finish(t, func(ctx context.Context) (*object.Task, error) {
		config := &types.VirtualMachineConfigSpec{ExtraConfig: guestinfo("copy", []byte(providertest.Stub))}
		return worker.Clone(ctx, folder, "copy", types.VirtualMachineCloneSpec{Config: config, PowerOn: true})
	})
	// By the time that a later VM runs, the earlier ones have had their turn.
	boot(t, v, "later")
	hosts, _ := hardware.Counts()
	providertest.Equal(t, "hosts", hosts, 2)
	providertest.Equal(t, "VMs and the template", len(v.hypervisor.inventory(ctx)), 5)
}

func TestTheProviderLosesOnlyVMsMadeUnderTheFault(t *testing.T) {
	v, hardware := newVCenter(t)
	found := func(node *corev1.Node) bool {
		_, err := v.hypervisor.lookup(t.Context(), node)
		return !errors.Is(err, cloudcontroller.ErrNotFound)
	}
	_, before := boot(t, v, "before")
	hardware.SetFault(faultCannotFindVM, true)
	_, after := boot(t, v, "after")
	providertest.Equal(t, "found with the fault", []bool{found(before), found(after)}, "[true false]")
	hardware.SetFault(faultCannotFindVM, false)
	providertest.Equal(t, "found once cleared", found(after), true)
}

func TestAWrongPasswordIsRefused(t *testing.T) {
	v, _ := newVCenter(t)
	address := v.client.URL()
	address.User = url.UserPassword(username, "wrong")
	_, err := govmomi.NewClient(t.Context(), address, true)
	providertest.Equal(t, "error", err, "ServerFaultCode: Login failure")
}

// The actuator grows the template's disk and replaces its network adapter, and refuses a VM that ends up with two.
func TestDestroyingAVMDoesNotSpoilLaterClones(t *testing.T) {
	v, _ := newVCenter(t)
	template, err := v.finder.VirtualMachine(t.Context(), v.template())
	providertest.Must(t, err)
	folder, err := v.finder.Folder(t.Context(), v.folder())
	providertest.Must(t, err)
	pool, err := v.finder.ResourcePool(t.Context(), resourcePool)
	providertest.Must(t, err)
	adapters := func(vm *object.VirtualMachine) object.VirtualDeviceList {
		return object.VirtualDeviceList(properties(t, vm).Config.Hardware.Device).SelectByType((*types.VirtualEthernetCard)(nil))
	}
	disk := func(vm *object.VirtualMachine) *types.VirtualDisk {
		devices := object.VirtualDeviceList(properties(t, vm).Config.Hardware.Device)
		return devices.SelectByType((*types.VirtualDisk)(nil))[0].(*types.VirtualDisk)
	}
	for _, name := range []string{"first", "second", "third"} {
		old := adapters(template)
		changes, err := old.ConfigSpec(types.VirtualDeviceConfigSpecOperationRemove)
		providertest.Must(t, err)
		added, err := old.CreateEthernetCard("vmxnet3", old[0].GetVirtualDevice().Backing)
		providertest.Must(t, err)
		grown := disk(template)
		grown.CapacityInKB = 120 << 20
		growDisk := &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: grown}
		addAdapter := &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationAdd, Device: added}
		changes = slices.Concat([]types.BaseVirtualDeviceConfigSpec{growDisk}, changes, []types.BaseVirtualDeviceConfigSpec{addAdapter})
		finish(t, func(ctx context.Context) (*object.Task, error) {
			return template.Clone(ctx, folder, name, types.VirtualMachineCloneSpec{
				Location: types.VirtualMachineRelocateSpec{Pool: new(pool.Reference())},
				Config:   &types.VirtualMachineConfigSpec{DeviceChange: changes},
			})
		})
		clone, err := v.finder.VirtualMachine(t.Context(), v.folder()+"/"+name)
		providertest.Must(t, err)
		providertest.Equal(t, name+"'s adapters", len(adapters(clone)), 1)
		providertest.Equal(t, name+"'s disk", disk(clone).CapacityInKB, 120<<20)
		finish(t, clone.Destroy)
	}
}

package suitetest

import (
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/object"
)

func TestVolumeOutlivesItsVSphereWorker(t *testing.T) {
	onLongLab(t, "vsphere-upi", func(l lab) {
		const volume = "kubevols/lab-dynamic-pvc-1.vmdk"
		l.awaitFit("vsphere-upi-worker")
		before, center := l.snapshot(), l.vCenter()
		// The run holds for the settling time after the worker has joined, so the disk comes before the removal.
		run := l.disrupt("vsphere-upi-worker").with("NODELIFE_SETTLE=10s").reach(joined)
		center.attachDisk("nodelife-*", volume)
		run.wait().is(0)
		l.unchanged(before)
		if _, err := center.store.Stat(l.Context(), volume); err != nil {
			l.Errorf("the volume went with the VM: %v", err)
		}
	})
}

func TestInvalidSpecUnderBootImageManagement(t *testing.T) {
	onLongLab(t, "vsphere", func(l lab) {
		const (
			oc       = "oc -n openshift-machine-api "
			template = `{"spec":{"template":{"spec":{"providerSpec":{"value":{"template":"no-such-template"}}}}}}`
		)
		l.awaitFit("invalid-provider-spec")
		set := l.sh(oc + "get machinesets.machine.openshift.io -o name")
		current := func() string {
			return l.sh(oc+"get %s -o jsonpath={.spec.template.spec.providerSpec.value.template}", set)
		}
		good := current()
		l.sh(oc+"patch %s --type merge -p '%s'", set, template)
		l.until(func() error {
			if now := current(); now != good {
				return fmt.Errorf("the lab does not manage boot images: the template is still %s", now)
			}
			return nil
		})

		before := l.snapshot()
		l.disrupt("invalid-provider-spec").wait().is(0, `unable to get network for "nodelife-does-not-exist"`)
		l.unchanged(before)
	})
}

// vCenter is an administrator's session with the lab's vCenter.
type vCenter struct {
	lab        lab
	finder     *find.Finder
	datacenter *object.Datacenter
	store      *object.Datastore
}

func (l lab) vCenter() vCenter {
	l.Helper()
	// The simulator is the lab's own, inside the lab's network, so there is nothing to verify.
	client, err := govmomi.NewClient(l.Context(), &url.URL{
		Scheme: "https", Host: strings.TrimPrefix(os.Getenv("GOVC_URL"), "https://"), Path: "/sdk",
		User: url.UserPassword(os.Getenv("GOVC_USERNAME"), os.Getenv("GOVC_PASSWORD")),
	}, true)
	l.check(err)
	v := vCenter{lab: l, finder: find.NewFinder(client.Client)}
	v.datacenter, err = v.finder.Datacenter(l.Context(), os.Getenv("GOVC_DATACENTER"))
	l.check(err)
	v.store, err = v.finder.SetDatacenter(v.datacenter).DefaultDatastore(l.Context())
	l.check(err)
	return v
}

// attachDisk gives the one VM that matches the pattern a new disk, in a directory of its own.
func (v vCenter) attachDisk(pattern, file string) {
	l, ctx := v.lab, v.lab.Context()
	l.Helper()
	vm, err := v.finder.VirtualMachine(ctx, pattern)
	l.check(err)
	directory, _, _ := strings.Cut(file, "/")
	l.check(object.NewFileManager(vm.Client()).MakeDirectory(ctx, v.store.Path(directory), v.datacenter, true))
	devices, err := vm.Device(ctx)
	l.check(err)
	controller, err := devices.FindDiskController("scsi")
	l.check(err)
	disk := devices.CreateDisk(controller, v.store.Reference(), v.store.Path(file))
	disk.CapacityInKB = 1 << 20
	l.check(vm.AddDevice(ctx, disk))
	_, err = v.store.Stat(ctx, file)
	l.check(err)
}

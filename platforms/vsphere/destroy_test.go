package vsphere

import (
	"context"
	"errors"
	"path"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const (
	inTreeVolume = "kubevols/demo-dynamic-pvc-1.vmdk"
	csiVolume    = "fcd/0d1e5f.vmdk"
	bootDisk     = hostName + "/" + hostName + ".vmdk"
	// secondDisk is a data disk's file, and also what Storage vMotion makes of a volume's.
	secondDisk = hostName + "/" + hostName + "_1.vmdk"
)

// doomed is a running VM, and the call that removes it.
type doomed struct {
	*sim
	handle *object.VirtualMachine
	remove func(context.Context) error
}

func byHand(s *sim) doomed {
	// When a clone request grows a disk, the simulator gives the clone the template's own file.
	s.env[envDisk] = "1"
	plan := s.plan(s.adapter())
	s.Expect(s.adapter().Provision(s.t.Context(), plan, ignition)).To(Succeed())
	handle, _ := s.vm(clusterFolder + "/" + hostName)
	return doomed{s, handle, func(ctx context.Context) error { return s.adapter().Destroy(ctx, plan) }}
}

// byFirstRelease makes a clone that has no record of its disks.
func byFirstRelease(s *sim) doomed {
	d := byHand(s)
	blank := types.VirtualMachineConfigSpec{ExtraConfig: []types.BaseOptionValue{&types.OptionValue{Key: "nodelife.disks", Value: ""}}}
	d.do(func(ctx context.Context) (*object.Task, error) { return d.handle.Reconfigure(ctx, blank) })
	return d
}

func byMachineAPI(s *sim, objects ...runtime.Object) doomed {
	return doomed{s, s.clone(clusterFolder, hostName), func(ctx context.Context) error {
		return s.adapter(objects...).Terminate(ctx, prefix, platform.Resource{Kind: "instance", Name: hostName})
	}}
}

func machineWith(dataDisksGiB ...int64) runtime.Object {
	var disks []any
	for _, size := range dataDisksGiB {
		disks = append(disks, map[string]any{"name": "data", "sizeGiB": size})
	}
	return clustertest.Machine(hostName, map[string]any{"dataDisks": disks})
}

func onEveryPath(t *testing.T, test func(doomed)) {
	for name, build := range map[string]func(*sim) doomed{
		"by hand":              byHand,
		"by the first release": byFirstRelease,
		"with a Machine":       func(s *sim) doomed { return byMachineAPI(s, machineWith()) },
		"leaked":               func(s *sim) doomed { return byMachineAPI(s) },
	} {
		t.Run(name, func(t *testing.T) { test(build(newSim(t))) })
	}
}

func (s *sim) do(start func(context.Context) (*object.Task, error)) {
	s.ExpectWithOffset(1, runTask(s.t.Context(), start)).To(Succeed())
}

func (s *sim) datastore() *object.Datastore {
	store, err := s.finder.Datastore(s.t.Context(), "/DC0/datastore/LocalDS_0")
	s.Expect(err).To(Succeed())
	return store
}

// attach gives a VM a new disk of 1 GiB.
func (s *sim) attach(to *object.VirtualMachine, file string, edits ...func(*types.VirtualDisk)) {
	ctx, store := s.t.Context(), s.datastore()
	if _, err := store.Stat(ctx, path.Dir(file)); err != nil {
		datacenter, err := s.finder.Datacenter(ctx, "/DC0")
		s.Expect(err).To(Succeed())
		s.Expect(object.NewFileManager(s.admin.Client).MakeDirectory(ctx, store.Path(path.Dir(file)), datacenter, true)).To(Succeed())
	}
	devices, err := to.Device(ctx)
	s.Expect(err).To(Succeed())
	controller, err := devices.FindDiskController("scsi")
	s.Expect(err).To(Succeed())
	disk := devices.CreateDisk(controller, store.Reference(), store.Path(file))
	disk.CapacityInKB = 1 << 20
	for _, edit := range edits {
		edit(disk)
	}
	s.Expect(to.AddDevice(ctx, disk)).To(Succeed())
	s.Expect(s.exists(file)).To(BeTrue())
}

func firstClass(disk *types.VirtualDisk) { disk.VDiskId = &types.ID{Id: "0d1e5f"} }

func (s *sim) exists(file string) bool {
	_, err := s.datastore().Stat(s.t.Context(), file)
	return err == nil
}

// intercept lets a test see each call of a method before the simulator does, and fail it.
func (s *sim) intercept(method string, see func(*simulator.Method) types.BaseMethodFault) {
	s.model.Map().Handler = func(_ *simulator.Context, call *simulator.Method) (mo.Reference, types.BaseMethodFault) {
		if call.Name != method {
			return nil, nil
		}
		return nil, see(call)
	}
}

func (d doomed) detachLast() {
	devices, err := d.handle.Device(d.t.Context())
	d.Expect(err).To(Succeed())
	disks := devices.SelectByType((*types.VirtualDisk)(nil))
	d.Expect(d.handle.RemoveDevice(d.t.Context(), true, disks[len(disks)-1])).To(Succeed())
}

func (d doomed) snapshot(name string) {
	d.do(func(ctx context.Context) (*object.Task, error) {
		return d.handle.CreateSnapshot(ctx, name, "", false, false)
	})
}

// goes checks that the VM and its directory are removed, and that the files are not.
func (d doomed) goes(kept ...string) {
	d.t.Helper()
	before := d.count()
	d.Expect(d.exists(bootDisk)).To(BeTrue())
	d.Expect(d.remove(d.t.Context())).To(Succeed())
	d.Expect(d.count()).To(Equal(before - 1))
	// The simulator deletes the directory in a task of its own, which its Destroy_Task does not wait for.
	d.Eventually(d.exists).WithArguments(hostName).WithTimeout(time.Minute).Should(BeFalse())
	for _, file := range kept {
		d.Expect(d.exists(file)).To(BeTrue(), "%s was deleted", file)
	}
}

// stays checks that every attempt is refused, with the file's name and the reason.
func (d doomed) stays(file, reason string) {
	d.t.Helper()
	before := d.count()
	for range 2 {
		err := d.remove(d.t.Context())
		d.Expect(d.exists(file)).To(BeTrue(), "%s was deleted", file)
		d.Expect(err).To(And(MatchError(platform.ErrForeignDisk), MatchError(ContainSubstring(file)), MatchError(ContainSubstring(reason))))
	}
	d.Expect(d.count()).To(Equal(before))
}

func TestVolumesOutliveTheVM(t *testing.T) {
	onEveryPath(t, func(d doomed) {
		// This directory's name only starts like the VM's.
		const neighbour = hostName + "b/" + hostName + "b.vmdk"
		d.attach(d.handle, inTreeVolume)
		d.attach(d.handle, csiVolume, firstClass)
		d.attach(d.handle, neighbour)
		d.goes(inTreeVolume, csiVolume, neighbour)
	})
}

func TestVolumeInTheVMsDirectoryIsRefused(t *testing.T) {
	onEveryPath(t, func(d doomed) {
		d.attach(d.handle, secondDisk)
		d.stays(secondDisk, "cannot be told from the VM's own")
		d.detachLast()
		d.stays(secondDisk, "lies detached in the VM's directory")

		datacenter, err := d.finder.Datacenter(d.t.Context(), "/DC0")
		d.Expect(err).To(Succeed())
		d.do(func(ctx context.Context) (*object.Task, error) {
			from, to := d.datastore().Path(secondDisk), d.datastore().Path("saved.vmdk")
			return object.NewVirtualDiskManager(d.admin.Client).MoveVirtualDisk(ctx, from, datacenter, to, datacenter, false)
		})
		d.goes("saved.vmdk")
	})
}

func TestVolumeIsNotTakenForAMissingDataDisk(t *testing.T) {
	for name, test := range map[string]struct {
		file, reason string
		edit         func(*types.VirtualDisk)
	}{
		"first-class":  {secondDisk, "lies in the VM's directory", firstClass},
		"another size": {secondDisk, "cannot be told", func(disk *types.VirtualDisk) { disk.CapacityInKB *= 2 }},
		"another name": {hostName + "/below/precious.vmdk", "cannot be told", func(*types.VirtualDisk) {}},
	} {
		t.Run(name, func(t *testing.T) {
			d := byMachineAPI(newSim(t), machineWith(1))
			d.attach(d.handle, test.file, test.edit)
			d.stays(test.file, test.reason)
		})
	}
}

func TestDataDisksGoWithTheirMachine(t *testing.T) {
	const third = hostName + "/" + hostName + "_2.vmdk"
	t.Run("beside a volume", func(t *testing.T) {
		d := byMachineAPI(newSim(t), machineWith(1))
		d.attach(d.handle, secondDisk)
		d.attach(d.handle, inTreeVolume)
		d.goes(inTreeVolume)
	})
	t.Run("but not one more", func(t *testing.T) {
		d := byMachineAPI(newSim(t), machineWith(1))
		d.attach(d.handle, secondDisk)
		d.attach(d.handle, third)
		d.stays(third, "cannot be told")
	})
	t.Run("unless the Machine cannot be read", func(t *testing.T) {
		d, outage := byMachineAPI(newSim(t)), errors.New("the API is down")
		d.attach(d.handle, secondDisk)
		a := d.adapter(machineWith(1))
		a.cluster.Dynamic.(*dynamicfake.FakeDynamicClient).PrependReactor("get", "machines",
			func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, outage })
		d.Expect(a.Terminate(t.Context(), prefix, platform.Resource{Kind: "instance", Name: hostName})).To(MatchError(outage))
		d.Expect(d.exists(secondDisk)).To(BeTrue())
	})
}

func TestTemplateWithTwoDisks(t *testing.T) {
	start := func(t *testing.T, build func(*sim) doomed) (doomed, *object.VirtualMachine) {
		s := newSim(t)
		template := s.clone("/DC0/vm", "two-disks")
		s.attach(template, "two-disks/two-disks_1.vmdk")
		s.do(template.PowerOff)
		s.env[envTemplate] = "two-disks"
		d := build(s)
		d.Expect(d.exists(secondDisk)).To(BeTrue())
		d.attach(d.handle, inTreeVolume)
		return d, template
	}
	t.Run("the record outlives the template", func(t *testing.T) {
		d, template := start(t, byHand)
		d.do(template.Destroy)
		d.goes(inTreeVolume)
	})
	t.Run("the template stands in for the record", func(t *testing.T) {
		d, _ := start(t, byFirstRelease)
		d.goes(inTreeVolume, "two-disks/two-disks_1.vmdk")
	})
	t.Run("with neither it is refused", func(t *testing.T) {
		d, template := start(t, byFirstRelease)
		d.do(template.Destroy)
		d.stays(secondDisk, "cannot be told")
	})
}

func TestLinkedCloneGoesAndLeavesItsParent(t *testing.T) {
	const parent, delta = templateName + "/disk1.vmdk", hostName + "/" + hostName + "-000001.vmdk"
	d := byMachineAPI(newSim(t), machineWith())
	// The simulator makes only full clones, so the boot disk is exchanged for a delta of the template's.
	d.detachLast()
	d.attach(d.handle, delta, func(disk *types.VirtualDisk) {
		disk.Backing.(*types.VirtualDiskFlatVer2BackingInfo).Parent = &types.VirtualDiskFlatVer2BackingInfo{
			VirtualDeviceFileBackingInfo: types.VirtualDeviceFileBackingInfo{FileName: d.datastore().Path(parent)},
		}
	})
	d.attach(d.handle, inTreeVolume)
	d.goes(parent, inTreeVolume)
}

func TestSnapshotThatHoldsAVolumeIsRefused(t *testing.T) {
	d := byHand(newSim(t))
	d.snapshot("before")
	d.attach(d.handle, inTreeVolume)
	d.snapshot("backup")
	d.stays(inTreeVolume, `snapshot "backup"`)
	d.do(func(ctx context.Context) (*object.Task, error) {
		return d.handle.RemoveSnapshot(ctx, "backup", false, nil)
	})
	d.goes(inTreeVolume)
}

func TestDetachThatIsDeniedKeepsTheVM(t *testing.T) {
	d := byHand(newSim(t))
	d.attach(d.handle, inTreeVolume)
	d.intercept("ReconfigVM_Task", func(*simulator.Method) types.BaseMethodFault {
		return &types.NoPermission{PrivilegeId: "VirtualMachine.Config.RemoveDisk"}
	})
	d.stays(inTreeVolume, "VirtualMachine.Config.RemoveDisk")
}

func TestDetachThatHasNoEffectKeepsTheVM(t *testing.T) {
	d := byHand(newSim(t))
	d.attach(d.handle, inTreeVolume)
	d.intercept("ReconfigVM_Task", func(call *simulator.Method) types.BaseMethodFault {
		call.Body.(*types.ReconfigVM_Task).Spec.DeviceChange = nil
		return nil
	})
	d.stays(inTreeVolume, "still attached")
}

func TestAccountThatMayNotBrowseStillRemovesTheVM(t *testing.T) {
	d := byHand(newSim(t))
	d.attach(d.handle, inTreeVolume)
	d.intercept("SearchDatastoreSubFolders_Task", func(*simulator.Method) types.BaseMethodFault {
		return &types.NoPermission{PrivilegeId: "Datastore.Browse"}
	})
	d.goes(inTreeVolume)
}

func TestRemovalResumesAfterAKill(t *testing.T) {
	for _, method := range []string{"PowerOffVM_Task", "SearchDatastoreSubFolders_Task", "ReconfigVM_Task", "Destroy_Task"} {
		t.Run(method, func(t *testing.T) {
			d := byHand(newSim(t))
			d.attach(d.handle, inTreeVolume)
			ctx, kill := context.WithCancel(t.Context())
			defer kill()
			var killed atomic.Bool
			d.intercept(method, func(*simulator.Method) types.BaseMethodFault {
				if killed.Swap(true) {
					return nil
				}
				kill()
				return &types.RequestCanceled{}
			})
			d.Expect(d.remove(ctx)).NotTo(Succeed())
			d.goes(inTreeVolume)
		})
	}
}

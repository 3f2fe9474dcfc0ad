package vsphere

import (
	"slices"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/simulator"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// cloner finishes what vcsim's clone leaves out. vCenter applies the whole config of a
// clone spec, guestinfo included, and its powerOn; vcsim applies only the device changes.
type cloner struct {
	// Searches panic on an object of the registry that is not a managed object.
	mo.ExtensibleManagedObject
	cloned func(source, clone types.ManagedObjectReference)
}

// completeClones sends every clone request to a cloner, which tells cloned of each new VM.
func completeClones(registry *simulator.Registry, cloned func(source, clone types.ManagedObjectReference)) {
	c := &cloner{cloned: cloned}
	c.Self = types.ManagedObjectReference{Type: "ExtensibleManagedObject", Value: "cloner"}
	registry.Put(c)
	registry.Handler = func(_ *simulator.Context, method *simulator.Method) (mo.Reference, types.BaseMethodFault) {
		if method.Name != "CloneVM_Task" || registry.Get(method.This) == nil {
			return nil, nil
		}
		method.This = c.Reference()
		return c, nil
	}
}

// CloneVMTask is found by its name, as vcsim finds all its methods.
func (c *cloner) CloneVMTask(ctx *simulator.Context, request *types.CloneVM_Task) soap.HasFault {
	source, ok := ctx.Map.Get(request.This).(*simulator.VirtualMachine)
	if !ok {
		return &methods.CloneVM_TaskBody{Fault_: simulator.Fault("", &types.ManagedObjectNotFound{Obj: request.This})}
	}
	// The actuator tells a clone from a power-on by this name, which is vCenter's.
	task := simulator.CreateTask(source, "clone", func(*simulator.Task) (types.AnyType, types.BaseMethodFault) {
		return c.clone(ctx, source, request)
	})
	return &methods.CloneVM_TaskBody{Res: &types.CloneVM_TaskResponse{Returnval: task.Run(ctx)}}
}

func (c *cloner) clone(
	ctx *simulator.Context, source *simulator.VirtualMachine, request *types.CloneVM_Task,
) (types.AnyType, types.BaseMethodFault) {
	grown := takeDiskEdits(request.Spec.Config)
	result, fault := await(ctx, source.CloneVMTask(ctx, request).(*methods.CloneVM_TaskBody).Res.Returnval)
	if fault != nil {
		return nil, fault
	}
	ref := result.(types.ManagedObjectReference)
	clone := ctx.Map.Get(ref).(*simulator.VirtualMachine)
	c.cloned(source.Self, ref)
	if request.Spec.Template {
		return ref, nil
	}

	var config types.VirtualMachineConfigSpec
	if request.Spec.Config != nil {
		config = *request.Spec.Config
	}
	config.DeviceChange = nil
	for _, edit := range grown {
		own, ok := object.VirtualDeviceList(clone.Config.Hardware.Device).FindByKey(edit.Key).(*types.VirtualDisk)
		if !ok {
			return nil, &types.InvalidDeviceSpec{}
		}
		edit.Backing = own.Backing
		change := &types.VirtualDeviceConfigSpec{Operation: types.VirtualDeviceConfigSpecOperationEdit, Device: edit}
		config.DeviceChange = append(config.DeviceChange, change)
	}
	if config.Uuid == "" {
		// vcsim derives the UUID from the name, so a VM made again would pass for the old one.
		config.Uuid = "42" + string(uuid.NewUUID())[2:]
	}
	reconfigure := clone.ReconfigVMTask(ctx, &types.ReconfigVM_Task{This: ref, Spec: config})
	if _, fault := await(ctx, reconfigure.(*methods.ReconfigVM_TaskBody).Res.Returnval); fault != nil || !request.Spec.PowerOn {
		return ref, fault
	}
	powerOn := clone.PowerOnVMTask(ctx, &types.PowerOnVM_Task{This: ref})
	_, fault = await(ctx, powerOn.(*methods.PowerOnVM_TaskBody).Res.Returnval)
	return ref, fault
}

// takeDiskEdits removes from a clone spec the changes to the source's disks. vCenter applies them to the
// copies; vcsim would give the clone the source's own file, and delete that when the clone is destroyed.
func takeDiskEdits(config *types.VirtualMachineConfigSpec) (edits []*types.VirtualDisk) {
	if config == nil {
		return nil
	}
	config.DeviceChange = slices.DeleteFunc(config.DeviceChange, func(change types.BaseVirtualDeviceConfigSpec) bool {
		spec := change.GetVirtualDeviceConfigSpec()
		disk, isDisk := spec.Device.(*types.VirtualDisk)
		editsDisk := isDisk && spec.Operation == types.VirtualDeviceConfigSpecOperationEdit
		if editsDisk {
			edits = append(edits, disk)
		}
		return editsDisk
	})
	return edits
}

func await(ctx *simulator.Context, ref types.ManagedObjectReference) (types.AnyType, types.BaseMethodFault) {
	task := ctx.Map.Get(ref).(*simulator.Task)
	task.Wait()
	if task.Info.Error != nil {
		return nil, task.Info.Error.Fault
	}
	return task.Info.Result, nil
}

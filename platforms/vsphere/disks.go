package vsphere

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/providerspec"
)

var (
	// afterVMName is what vCenter adds to a VM's name for a disk's file: the disk's number, and a delta's.
	afterVMName = regexp.MustCompile(`^(_\d+)?(-\d{6})?\.vmdk$`)
	// companionFile holds a disk's data or bookkeeping, and is no disk by itself.
	companionFile = regexp.MustCompile(`-(flat|delta|sesparse|ctk|digest|rdmp?)\.vmdk$`)
)

// furtherDisks returns the sizes, in KiB, of the disks that a VM was made with besides its boot disk.
// It returns none where nothing says so any more.
type furtherDisks func(context.Context) ([]int64, error)

// madeWith goes by the record on a VM that nodelife cloned, then by the template of a clone
// that has no record, and otherwise by the VM's Machine.
func (a *adapter) madeWith(m *vm, templateUUID string) furtherDisks {
	return func(ctx context.Context) (sizes []int64, err error) {
		if record := m.extraConfig(disksKey); record != "" {
			if err := json.Unmarshal([]byte(record), &sizes); err != nil {
				return nil, fmt.Errorf("reading %s: %w", disksKey, err)
			}
			return sizes, nil
		}
		if templateUUID != "" {
			template, err := a.find(ctx, platform.Ref{ID: templateUUID})
			if err != nil || template == nil || template.Config == nil {
				return nil, err
			}
			return furtherSizes(template.Config.Hardware.Device), nil
		}
		var spec struct{ DataDisks []struct{ SizeGiB int64 } }
		if _, err := providerspec.OfMachine(ctx, a.cluster, m.Name, &spec); err != nil {
			return nil, err
		}
		for _, disk := range spec.DataDisks {
			sizes = append(sizes, disk.SizeGiB<<20)
		}
		return sizes, nil
	}
}

// furtherSizes is what a clone of a template with these devices gets besides its boot disk.
func furtherSizes(devices object.VirtualDeviceList) []int64 {
	sizes := []int64{}
	for i, disk := range disksOf(devices) {
		if i > 0 {
			sizes = append(sizes, disk.CapacityInKB)
		}
	}
	return sizes
}

// sortDisks tells the disks that the VM was made with from those that can be detached and kept.
// It refuses a disk that is neither.
//
// A file's name and place cannot prove a disk the VM's own: Storage vMotion moves every attached
// volume into the VM's directory, and names it after the VM. So the disks are counted as well.
func (v *vm) sortDisks(
	ctx context.Context, home object.DatastorePath, devices object.VirtualDeviceList,
) (own []*types.VirtualDisk, foreign []types.BaseVirtualDevice, err error) {
	for _, disk := range disksOf(devices) {
		var file object.DatastorePath
		file.FromString(fileOf(disk))
		atHome := file.Datastore == home.Datastore && strings.HasPrefix(path.Dir(file.Path)+"/", home.Path+"/")
		switch {
		case isVolume(disk) && atHome:
			// The volume stays attached, so that the next attempt refuses it too.
			return nil, nil, v.refuse(fileOf(disk), "lies in the VM's directory; move it elsewhere")
		case isVolume(disk) || !atHome && !v.names(disk):
			foreign = append(foreign, disk)
		default:
			own = append(own, disk)
		}
	}
	if len(own) <= 1 {
		return own, foreign, nil
	}
	sizes, err := v.madeWith(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("refusing to destroy VM %s without knowing which disks it was made with: %w", v.Name, err)
	}
	for _, disk := range own[1:] {
		i := slices.Index(sizes, disk.CapacityInKB)
		if i < 0 || !v.names(disk) {
			return nil, nil, v.refuse(fileOf(disk), "cannot be told from the VM's own; detach it and move it elsewhere, or delete it")
		}
		sizes = slices.Delete(sizes, i, i+1)
	}
	return own, foreign, nil
}

// names reports whether the disk's file is named after the VM.
func (v *vm) names(disk *types.VirtualDisk) bool {
	var file object.DatastorePath
	file.FromString(fileOf(disk))
	rest, ok := strings.CutPrefix(path.Base(file.Path), v.Name)
	return ok && afterVMName.MatchString(rest)
}

// isVolume is true of what no clone makes: a first-class disk, as the CSI driver's are, or a raw device.
func isVolume(disk *types.VirtualDisk) bool {
	switch disk.Backing.(type) {
	case *types.VirtualDiskFlatVer2BackingInfo, *types.VirtualDiskSeSparseBackingInfo, *types.VirtualDiskSparseVer2BackingInfo:
		return disk.VDiskId != nil && disk.VDiskId.Id != ""
	}
	return true
}

// disksOf returns the disks in the order of their slots, in which the boot disk is first.
func disksOf(devices object.VirtualDeviceList) []*types.VirtualDisk {
	var disks []*types.VirtualDisk
	for _, device := range devices {
		if disk, ok := device.(*types.VirtualDisk); ok {
			disks = append(disks, disk)
		}
	}
	slices.SortStableFunc(disks, func(a, b *types.VirtualDisk) int {
		return cmp.Or(cmp.Compare(a.ControllerKey, b.ControllerKey), cmp.Compare(ptr.Deref(a.UnitNumber, 0), ptr.Deref(b.UnitNumber, 0)))
	})
	return disks
}

// fileOf falls back on the device's key for a disk that has no file.
func fileOf(disk types.BaseVirtualDevice) string {
	if backing, ok := disk.GetVirtualDevice().Backing.(types.BaseVirtualDeviceFileBackingInfo); ok {
		return backing.GetVirtualDeviceFileBackingInfo().FileName
	}
	return fmt.Sprintf("device %d", disk.GetVirtualDevice().Key)
}

// chainFiles returns the base names of the disks' files, and of the files that those are deltas of.
func chainFiles(disks []*types.VirtualDisk) []string {
	var names []string
	for _, disk := range disks {
		switch backing := disk.Backing.(type) {
		case *types.VirtualDiskFlatVer2BackingInfo:
			for ; backing != nil; backing = backing.Parent {
				names = append(names, path.Base(backing.FileName))
			}
		case *types.VirtualDiskSeSparseBackingInfo:
			for ; backing != nil; backing = backing.Parent {
				names = append(names, path.Base(backing.FileName))
			}
		case *types.VirtualDiskSparseVer2BackingInfo:
			for ; backing != nil; backing = backing.Parent {
				names = append(names, path.Base(backing.FileName))
			}
		}
	}
	return names
}

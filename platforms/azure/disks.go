package azure

import (
	"context"
	"fmt"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/providerspec"
)

// madeByMachineAPI reports whether a disk has a name that the Machine API gives: the Machine's, an
// underscore, and OSDisk or a data disk's suffix. The Machine's name alone does not tell, because
// Azure names a disk that a person adds after the VM too.
func (a *adapter) madeByMachineAPI(ctx context.Context, disk string) (bool, error) {
	_, suffix, _ := strings.Cut(disk, "_")
	if strings.EqualFold(suffix, "OSDisk") {
		return true, nil
	}
	// A leak outlives its Machine and its MachineSet, but not the MachineSet that those were copied from.
	specs, err := providerspec.OfMachineSets[struct{ DataDisks []struct{ NameSuffix string } }](ctx, a.cluster)
	if err != nil {
		return false, fmt.Errorf("finding out who made disk %s: %w", disk, err)
	}
	for _, spec := range specs {
		for _, data := range spec.DataDisks {
			if strings.EqualFold(suffix, data.NameSuffix) {
				return true, nil
			}
		}
	}
	return false, nil
}

// checkDataDisks refuses a VM whose deletion would delete a disk that it was not made with.
// The CSI driver's disks are not set to be deleted, and Azure detaches them.
func (a *adapter) checkDataDisks(ctx context.Context, vm item) error {
	for _, disk := range vm.dataDisks {
		if disk == nil || ptr.Deref(disk.DeleteOption, "") != armcompute.DiskDeleteOptionTypesDelete {
			continue
		}
		name := ptr.Deref(disk.Name, "")
		own := strings.HasPrefix(name, *vm.name+"_") && ptr.Deref(disk.CreateOption, "") == armcompute.DiskCreateOptionTypesEmpty
		if own {
			var err error
			if own, err = a.madeByMachineAPI(ctx, name); err != nil {
				return err
			}
		}
		if !own {
			return fmt.Errorf("refusing to delete VM %s: %w: %q is set to be deleted with it; detach it, or set its deleteOption to Detach",
				*vm.name, platform.ErrForeignDisk, name)
		}
	}
	return nil
}

func dataDisksOf(vm *armcompute.VirtualMachine) []*armcompute.DataDisk {
	if vm.Properties == nil || vm.Properties.StorageProfile == nil {
		return nil
	}
	return vm.Properties.StorageProfile.DataDisks
}

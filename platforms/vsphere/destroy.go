package vsphere

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/nodelife/nodelife/framework/platform"
)

// detachRounds bounds the contest with a storage driver that attaches and detaches at the same time.
const detachRounds = 3

// destroy removes the VM and the disks that it was made with. vCenter deletes every attached disk,
// so the others are detached first. Each step can be repeated after a kill.
func (v *vm) destroy(ctx context.Context) error {
	err := v.power(ctx, types.VirtualMachinePowerStatePoweredOff)
	if err == nil {
		err = v.releaseDisks(ctx)
	}
	if err == nil {
		err = v.center.explain("destroying VM "+v.Name, runTask(ctx, v.handle.Destroy))
	}
	if err != nil {
		// The Machine API may have removed the same VM at the same time.
		if _, again := v.center.read(ctx, v.handle); vanished(again) {
			return nil
		}
	}
	return err
}

// releaseDisks detaches the foreign disks. It returns nil only straight after a survey that found none left.
func (v *vm) releaseDisks(ctx context.Context) error {
	seen, err := v.survey(ctx)
	if err != nil {
		return err
	}
	if err := v.checkDirectory(ctx, seen); err != nil {
		return err
	}
	for range detachRounds {
		var failure error
		if len(seen.foreign) > 0 {
			const keepFiles = true
			failure = v.center.explain("detaching", v.handle.RemoveDevice(ctx, keepFiles, seen.foreign...))
		}
		before := len(seen.foreign)
		if seen, err = v.survey(ctx); err != nil || len(seen.foreign) == 0 {
			return err
		}
		// A failure is final, unless the storage driver has detached some of the disks meanwhile.
		if failure != nil && len(seen.foreign) >= before {
			return fmt.Errorf("%w: %w", v.refuse(fileOf(seen.foreign[0]), "could not be detached"), failure)
		}
	}
	return v.refuse(fileOf(seen.foreign[0]), "is still attached after being detached")
}

// diskSurvey is one look at a VM's disks.
type diskSurvey struct {
	home object.DatastorePath
	// foreign holds the attached disks that the VM was not made with. Detaching saves each of them.
	foreign []types.BaseVirtualDevice
	// ownFiles holds the base names of the files behind the VM's own disks.
	ownFiles   []string
	datastores []types.ManagedObjectReference
}

// survey reads the VM afresh. It refuses if there is a disk that detaching would not save.
func (v *vm) survey(ctx context.Context) (diskSurvey, error) {
	var now mo.VirtualMachine
	if err := v.handle.Properties(ctx, v.handle.Reference(), []string{"config", "snapshot", "datastore"}, &now); err != nil {
		return diskSurvey{}, v.center.explain("reading the disks of VM "+v.Name, err)
	}
	seen := diskSurvey{datastores: now.Datastore}
	if now.Config == nil || !seen.home.FromString(now.Config.Files.VmPathName) {
		return diskSurvey{}, fmt.Errorf("refusing to destroy VM %s: it is being created or is inaccessible, and shows no disks", v.Name)
	}
	seen.home.Path = path.Dir(seen.home.Path)

	own, foreign, err := v.sortDisks(ctx, seen.home, now.Config.Hardware.Device)
	if err != nil {
		return diskSurvey{}, err
	}
	seen.foreign, seen.ownFiles = foreign, chainFiles(own)
	if now.Snapshot == nil {
		return seen, nil
	}
	// A snapshot keeps hold of a disk after it is detached, and takes it along when the VM goes.
	for pending := slices.Clone(now.Snapshot.RootSnapshotList); len(pending) > 0; pending = pending[1:] {
		pending = append(pending, pending[0].ChildSnapshotList...)
		var snapshot mo.VirtualMachineSnapshot
		if err := v.handle.Properties(ctx, pending[0].Snapshot, []string{"config"}, &snapshot); err != nil {
			return diskSurvey{}, v.center.explain("reading a snapshot of VM "+v.Name, err)
		}
		if own, foreign, err = v.sortDisks(ctx, seen.home, snapshot.Config.Hardware.Device); err != nil {
			return diskSurvey{}, err
		}
		if len(foreign) > 0 {
			return diskSurvey{}, v.refuse(fileOf(foreign[0]), fmt.Sprintf("is part of snapshot %q; delete the snapshot", pending[0].Name))
		}
		seen.ownFiles = append(seen.ownFiles, chainFiles(own)...)
	}
	return seen, nil
}

// checkDirectory looks for a disk that was moved into the VM's directory and detached since, as a drain
// does. vSphere is documented to spare such a file, so an account that may not browse is not held up.
func (v *vm) checkDirectory(ctx context.Context, seen diskSurvey) error {
	files, err := v.diskFilesIn(ctx, seen.home, seen.datastores)
	if err != nil {
		if fault.Is(err, &types.NoPermission{}) || fault.Is(err, &types.FileNotFound{}) {
			return nil
		}
		return v.center.explain("listing the directory of VM "+v.Name, err)
	}
	for _, file := range files {
		// The clone gave this name to the boot disk. The suffixes are of the files that vSphere keeps beside a disk.
		name := path.Base(file)
		if name != v.Name+".vmdk" && !slices.Contains(seen.ownFiles, name) && !companionFile.MatchString(name) {
			return v.refuse(file, "lies detached in the VM's directory; move it elsewhere")
		}
	}
	return nil
}

func (v *vm) diskFilesIn(ctx context.Context, directory object.DatastorePath, among []types.ManagedObjectReference) ([]string, error) {
	// vCenter may leave out a datastore that the account is not allowed to see.
	if len(among) == 0 {
		return nil, nil
	}
	var stores []mo.Datastore
	if err := property.DefaultCollector(v.handle.Client()).Retrieve(ctx, among, []string{"name", "browser"}, &stores); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(stores, func(store mo.Datastore) bool { return store.Name == directory.Datastore })
	if i < 0 {
		return nil, nil
	}
	task, err := object.NewHostDatastoreBrowser(v.handle.Client(), stores[i].Browser).SearchDatastoreSubFolders(ctx, directory.String(),
		&types.HostDatastoreBrowserSearchSpec{MatchPattern: []string{"*.vmdk"}})
	if err != nil {
		return nil, err
	}
	info, err := task.WaitForResult(ctx)
	if err != nil {
		return nil, err
	}
	results, _ := info.Result.(types.ArrayOfHostDatastoreBrowserSearchResults)
	var files []string
	for _, result := range results.HostDatastoreBrowserSearchResults {
		for _, file := range result.File {
			files = append(files, strings.TrimSuffix(result.FolderPath, "/")+"/"+file.GetFileInfo().Path)
		}
	}
	return files, nil
}

func (v *vm) refuse(disk, why string) error {
	return fmt.Errorf("refusing to destroy VM %s, which is now powered off: %w: %q %s", v.Name, platform.ErrForeignDisk, disk, why)
}

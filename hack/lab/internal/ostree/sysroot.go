// Package ostree stands in for what makes a host CoreOS: its deployments, the boot loader that picks one,
// and rpm-ostree, which stages the next. A deployment is a record of an image, kernel arguments and packages.
// It decides what a host reports, while every host runs the same programs on the same kernel.
package ostree

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
)

// The deployments, by their paths from the host's root.
const (
	// stagedFile does not outlive a boot. Only a clean shutdown keeps it, when ostree-finalize-staged.service moves it to pendingFile.
	stagedFile   = "run/ostree/staged-deployment"
	pendingFile  = "sysroot/ostree/pending"
	bootedFile   = "sysroot/ostree/booted"
	rollbackFile = "sysroot/ostree/rollback"
)

// Deployment is one bootable state of the operating system.
type Deployment struct {
	Image           string
	KernelArguments []string
	// Layered packages are added to the image's, and Removed ones taken from them.
	Layered, Removed []string
}

func installed() *Deployment {
	return &Deployment{Image: BaseImage, KernelArguments: []string{"rw", "ignition.platform.id=metal", "console=tty0"}}
}

// Packages returns the names in the deployment's RPM database.
func (d *Deployment) Packages() []string {
	kept := slices.DeleteFunc(slices.Clone(basePackages), func(name string) bool { return slices.Contains(d.Removed, name) })
	return append(kept, d.Layered...)
}

// allArguments includes the one by which the initramfs finds the deployment.
func (d *Deployment) allArguments() []string {
	return append([]string{"ostree=/ostree/boot.0/rhcos/" + d.checksum() + "/0"}, d.KernelArguments...)
}

func (d *Deployment) baseChecksum() string { return checksum(d.Image) }

func (d *Deployment) isLayered() bool { return len(d.Layered)+len(d.Removed) > 0 }

func (d *Deployment) checksum() string {
	if d.isLayered() {
		return checksum(d.Image, d.Layered, d.Removed)
	}
	return d.baseChecksum()
}

// Sysroot is the deployments on a host's disk.
type Sysroot struct{ Disk *os.Root }

// Booted returns the deployment that the host runs.
func (s Sysroot) Booted() (*Deployment, error) {
	booted, err := s.read(bootedFile)
	if booted == nil && err == nil {
		return installed(), nil
	}
	return booted, err
}

// next returns the deployment that the next boot would run, on which every change builds.
func (s Sysroot) next() (*Deployment, error) {
	if staged, err := s.read(stagedFile); staged != nil || err != nil {
		return staged, err
	}
	return s.Booted()
}

// Finalize does at once what a clean shutdown does for a staged deployment, and reports whether there was one.
func (s Sysroot) Finalize() (bool, error) {
	staged, err := s.read(stagedFile)
	if staged == nil {
		return false, err
	}
	return true, errors.Join(s.write(pendingFile, staged), s.Disk.Remove(stagedFile))
}

// advance is the boot loader's choice: a finalized deployment boots, and the last one is kept to roll back to.
func (s Sysroot) advance() (*Deployment, error) {
	booted, err := s.Booted()
	if err != nil {
		return nil, err
	}
	pending, err := s.read(pendingFile)
	if err != nil {
		return nil, err
	}
	if pending == nil {
		return booted, s.write(bootedFile, booted)
	}
	return pending, errors.Join(s.write(rollbackFile, booted), s.Disk.Rename(pendingFile, bootedFile))
}

// read returns nil if there is no such deployment.
func (s Sysroot) read(file string) (*Deployment, error) {
	data, err := s.Disk.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	deployment := &Deployment{}
	if err == nil {
		err = json.Unmarshal(data, deployment)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the deployment /%s: %w", file, err)
	}
	return deployment, nil
}

func (s Sysroot) write(file string, deployment *Deployment) error {
	data, err := json.Marshal(deployment)
	if err != nil {
		return err
	}
	if err := errors.Join(s.Disk.MkdirAll(path.Dir(file), 0o755), s.Disk.WriteFile(file+".new", data, 0o644)); err != nil {
		return err
	}
	return s.Disk.Rename(file+".new", file)
}

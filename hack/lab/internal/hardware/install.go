package hardware

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/uuid"

	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/ostree"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// osFiles is the operating system as installed, less its /usr.
//
//go:embed os
var osFiles embed.FS

// userDataFile is where firmware leaves the user data. The host's initrd removes it once Ignition has succeeded.
const userDataFile = "etc/lab/user-data.ign"

// coreID is that of the user core, and of its group.
const coreID = 1000

// writeImage puts the operating system on a blank disk, with what Ignition needs on the first boot.
func (h *Host) writeImage(ctx context.Context) error {
	var flaws, config ignition.Config
	h.rack.config.FirstBoot(h, &flaws)
	userData, err := ignition.Amend(h.Spec.UserData, flaws)
	if err != nil {
		return err
	}
	config.AddFile("/"+userDataFile, userData)
	for path, content := range h.identity() {
		config.AddFile(path, []byte(content))
	}
	files, err := fs.Sub(osFiles, "os")
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(h.path("disk")), os.CopyFS(h.path("disk"), files)); err != nil {
		return err
	}
	disk, err := h.Disk()
	if err != nil {
		return err
	}
	defer disk.Close()
	for _, dir := range []string{"root", "var/log/journal", "var/lib", "var/tmp", "var/home/core"} {
		err = errors.Join(err, disk.MkdirAll(dir, 0o755))
	}
	for link, target := range map[string]string{
		"bin": "usr/bin", "sbin": "usr/sbin", "lib": "usr/lib", "lib64": "usr/lib64", "var/run": "../run", "home": "var/home",
		"etc/os-release": "../usr/lib/os-release", "etc/mtab": "../proc/self/mounts",
	} {
		err = errors.Join(err, disk.Symlink(target, link))
	}
	err = errors.Join(err, disk.Chown("var/home/core", coreID, coreID), disk.Chmod("etc/shadow", 0))
	if err := errors.Join(err, config.Apply(disk, ignition.Config{}), h.inheritImages(ctx)); err != nil {
		return err
	}
	h.imaged.Store(true)
	return nil
}

// loadDeployment is the boot loader. It leaves the booted deployment's part of /usr in the host's directory.
func (h *Host) loadDeployment() error {
	defaults, err := fs.Sub(osFiles, "os/etc")
	if err != nil {
		return err
	}
	disk, err := h.Disk()
	if err != nil {
		return err
	}
	defer disk.Close()
	return ostree.Sysroot{Disk: disk}.Boot(h.path("usr"), defaults)
}

// inheritImages gives the disk the images that a control-plane host has unpacked, which spares a quarter of a boot's work.
func (h *Host) inheritImages(ctx context.Context) error {
	const root = "disk/var/lib/containerd"
	for _, donor := range h.rack.Hosts() {
		pristine := donor.path(root + ".pristine")
		databases, _ := fs.Glob(os.DirFS(pristine), "*/*.db") // the pattern is valid
		if donor.Pool() != "master" || len(databases) == 0 {
			continue
		}
		err := run(ctx, []string{"cp", "--archive", "--link", pristine, h.path(root)})
		for _, database := range databases {
			from, to := filepath.Join(pristine, database), filepath.Join(h.path(root), database)
			err = errors.Join(err, run(ctx, []string{"cp", "--remove-destination", from, to}))
		}
		return err
	}
	return nil
}

// identity returns the files that a real host derives from DHCP, firmware and its metadata service.
func (h *Host) identity() map[string]string {
	spec, subnet, family := h.Spec, subnetOf(h.Spec.Address), h.rack.config.IPFamily
	// With a cloud provider the Node's addresses, and so its serving CSR, come only from the provider.
	kubeletFlags := "--node-ip=" + provider.List(family.Addresses(spec.Address))
	if h.rack.config.ExternalCloud {
		kubeletFlags = "--cloud-provider=external"
	}
	if spec.ProviderID != "" {
		kubeletFlags += " --provider-id=" + spec.ProviderID
	}
	settings := fmt.Sprintf("ADDRESS=%s/%d\nROUTER=%s\nPOD_SUBNET=%s\nCLUSTER_NETWORK=%s\nAPI_SERVICE=%s\nUUID=%s\n",
		spec.Address, subnet.Bits(), routerOf(subnet), provider.List(family.Networks(podSubnetOf(spec.Address))),
		provider.List(family.Networks(provider.ClusterNetwork)), family.Addresses(provider.ServiceNetwork.Addr().Next())[0], spec.UUID)
	if family.HasV6() {
		settings += fmt.Sprintf("ADDRESS6=%s/%d\nROUTER6=%s\n",
			provider.Twin(spec.Address), provider.TwinNetwork(subnet).Bits(), provider.Twin(routerOf(subnet)))
	}
	return map[string]string{
		"/etc/hostname":                  spec.Hostname + "\n",
		"/etc/hosts":                     fmt.Sprintf("127.0.0.1 localhost\n::1 localhost\n%s %s\n", spec.Address, spec.Hostname),
		"/etc/machine-id":                strings.ReplaceAll(uuid.NewString(), "-", "") + "\n",
		"/etc/lab/host.env":              settings,
		"/etc/lab/kube-proxy.kubeconfig": string(h.rack.config.ProxyKubeconfig),
		"/etc/kubernetes/kubelet-env":    fmt.Sprintf("KUBELET_HOST_FLAGS=%q\n", kubeletFlags),
	}
}

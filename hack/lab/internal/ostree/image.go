package ostree

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// The repositories of the lab's OS images. Their registries cannot exist, so nothing is ever pulled.
const (
	rhel9Repository  = "lab.invalid/openshift/rhel-coreos"
	rhel10Repository = "lab.invalid/openshift/rhel-coreos-10"
	// LayeredRepository holds the images that are built on the base image.
	LayeredRepository = "registry.lab.invalid/os-image"
)

// The release's OS images. Every host is installed with BaseImage.
var (
	BaseImage   = Pinned(rhel9Repository, "release")
	RHEL10Image = Pinned(rhel10Repository, "release")
)

// Pinned names the image of a repository that is built from the given content.
func Pinned(repository, content string) string {
	return repository + "@sha256:" + checksum(repository, content)
}

func checksum(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%v", parts)))
}

// release is the content of an OS image.
type release struct{ rhel, dist, kernel string }

var releases = map[string]release{
	rhel9Repository:   {"9.6", "el9_6", "5.14.0-570"},
	LayeredRepository: {"9.6", "el9_6", "5.14.0-570"},
	rhel10Repository:  {"10.1", "el10_1", "6.12.0-124"},
}

// pull finds any tag or digest of the lab's repositories, and no other image.
func pull(image string) (release, error) {
	for repository, content := range releases {
		if strings.HasPrefix(image, repository+"@sha256:") || strings.HasPrefix(image, repository+":") {
			return content, nil
		}
	}
	registry, _, _ := strings.Cut(image, "/")
	return release{}, refusal("Creating importer: failed to invoke method OpenImage: pinging container registry %s: no such host", registry)
}

func (r release) version() string { return r.rhel + ".20260101-0" }

func (r release) osRelease() string {
	return fmt.Sprintf(`NAME="nodelife lab"
ID=rhcos
ID_LIKE="rhel fedora"
VARIANT_ID=coreos
VERSION=%[1]q
VERSION_ID=%[2]q
RHEL_VERSION=%[2]s
OSTREE_VERSION=%[1]q
PRETTY_NAME="nodelife lab, standing in for CoreOS %[1]s"
`, r.version(), r.rhel)
}

// nevra is a package's full name. Only the kernel's packages have a version of their own.
func (r release) nevra(name string) string {
	version := "1.0-1"
	if strings.HasPrefix(name, "kernel") {
		version = r.kernel
	}
	return fmt.Sprintf("%s-%s.%s.%s", name, version, r.dist, machine)
}

var machine = map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH]

// kernelRelease is what uname -r prints for a package that holds a kernel.
func (r release) kernelRelease(name string) string {
	return strings.TrimPrefix(r.nevra(name), name+"-") + kernelPackages[name]
}

// basePackages are in every image. A package is only a name: it brings no files.
var basePackages = []string{
	"bash", "cri-o", "ignition", "kernel", "kernel-core", "kernel-modules", "kernel-modules-core", "kernel-modules-extra",
	"openshift-kubelet", "rpm-ostree", "systemd",
}

// extensionPackages are what the release's extensions image offers.
var extensionPackages = slices.Concat([]string{
	"NetworkManager-libreswan", "crun-wasm", "fence-agents-all", "kata-containers", "kernel-devel", "kernel-headers", "krb5-workstation",
	"libkadm5", "libreswan", "pacemaker", "pcs", "sysstat", "usbguard",
}, map[string][]string{
	"amd64": {"kernel-rt-core", "kernel-rt-kvm", "kernel-rt-modules", "kernel-rt-modules-extra"},
	"arm64": {"kernel-64k-core", "kernel-64k-modules", "kernel-64k-modules-core", "kernel-64k-modules-extra"},
}[runtime.GOARCH])

// kernelPackages each hold a kernel, whose release has that suffix.
var kernelPackages = map[string]string{"kernel-core": "", "kernel-rt-core": "+rt", "kernel-64k-core": "+64k"}

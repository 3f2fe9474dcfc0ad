package ostree

import (
	"fmt"
	"slices"
	"strings"
)

func (d *Deployment) install(names []string) error {
	var unknown []string
	for _, name := range names {
		switch {
		case slices.Contains(d.Layered, name):
			return refusal("Package/capability '%s' is already requested", name)
		case slices.Contains(d.Packages(), name):
			return fmt.Errorf("%q is already provided by: %[1]s. Use --allow-inactive to explicitly require it", name)
		case !slices.Contains(extensionPackages, name):
			unknown = append(unknown, name)
		}
		d.Layered = append(d.Layered, name)
	}
	if len(unknown) > 0 {
		return refusal("Packages not found: %s", strings.Join(unknown, ", "))
	}
	slices.Sort(d.Layered)
	return nil
}

func (d *Deployment) uninstall(names []string) error {
	return takeOut(&d.Layered, names, "Package/capability '%s' is not currently requested")
}

func (d *Deployment) removeFromBase(names []string) error {
	for _, name := range names {
		switch {
		case slices.Contains(d.Removed, name):
			return refusal("Override already exists for package '%s'", name)
		case !slices.Contains(basePackages, name):
			return refusal("Package not found: %s", name)
		}
		d.Removed = append(d.Removed, name)
	}
	slices.Sort(d.Removed)
	return nil
}

func (d *Deployment) restoreToBase(names []string) error {
	return takeOut(&d.Removed, names, "No overrides for package '%s'")
}

// takeOut removes names from a list. The complaint is the format of the error for one that is not there.
func takeOut(list *[]string, names []string, complaint string) error {
	for _, name := range names {
		i := slices.Index(*list, name)
		if i < 0 {
			return refusal(complaint, name)
		}
		*list = slices.Delete(*list, i, i+1)
	}
	return nil
}

// kernels returns the packages that hold one.
func (d *Deployment) kernels() []string {
	return slices.DeleteFunc(d.Packages(), func(name string) bool {
		_, holdsKernel := kernelPackages[name]
		return !holdsKernel
	})
}

// checkKernel is why a kernel must be swapped in one transaction.
func (d *Deployment) checkKernel() error {
	kernels := d.kernels()
	switch len(kernels) {
	case 0:
		return refusal("Unable to find kernel (vmlinuz) in /boot or /usr/lib/modules")
	case 1:
		return nil
	}
	return refusal("Multiple kernels (vmlinuz) found in: usr/lib/modules: %s", strings.Join(kernels, " "))
}

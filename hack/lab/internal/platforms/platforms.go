// Package platforms holds the clouds and data centres that the lab can present itself as.
package platforms

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/aws"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/azure"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/baremetal"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/gcp"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/vsphere"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

var constructors = map[string]func() provider.Platform{
	"aws":           aws.New,
	"azure":         azure.New,
	"gcp":           gcp.New,
	"vsphere":       vsphere.NewIPI,
	"vsphere-upi":   vsphere.NewUPI,
	"baremetal":     baremetal.NewIPI,
	"baremetal-upi": baremetal.NewUPI,
}

// Names lists the platforms, sorted.
func Names() []string { return slices.Sorted(maps.Keys(constructors)) }

// New returns the named platform, not yet started.
func New(name string) (provider.Platform, error) {
	construct, ok := constructors[name]
	if !ok {
		return nil, fmt.Errorf("unknown platform %q: choose one of %s", name, strings.Join(Names(), ", "))
	}
	return construct(), nil
}

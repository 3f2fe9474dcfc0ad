// Package components lists what runs on a lab beside its API server, and lets --real and --without edit the list.
package components

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/hack/lab/internal/components/approver"
	"github.com/nodelife/nodelife/hack/lab/internal/components/autoscaler"
	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/components/clusterapi"
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/components/diagnostics"
	"github.com/nodelife/nodelife/hack/lab/internal/components/dns"
	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/components/mco"
	"github.com/nodelife/nodelife/hack/lab/internal/components/storage"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/upstream"
)

// All stands for every component that can be real on a platform.
const All component.Name = "all"

var (
	// MayBeReal are the components that have both a stand-in and an original.
	MayBeReal = []component.Name{component.MCO, component.CloudController, component.MachineAPI}
	// Optional are those that a lab can do without.
	Optional = []component.Name{component.Approver, component.ControllerManager, component.Diagnostics, component.DNS}
)

// List is a lab's components, in the order in which they start.
type List struct {
	Components []component.Component
	// AfterInstall is called once the cluster is healthy.
	AfterInstall func()
}

// For returns a platform's components, with some real and without others.
func For(platform provider.Platform, original, without []component.Name) (List, error) {
	manager := &controllerManager{}
	list := List{[]component.Component{manager, mco.NewStandIn(), approver.New(), diagnostics.New(), dns.New()}, func() {}}
	originals := map[component.Name]component.Real{component.MCO: mco.NewReal()}
	if cloud, ok := platform.(cloudcontroller.Cloud); ok {
		list.Components = append(list.Components, cloudcontroller.NewStandIn(cloud))
	}
	if cloud, ok := platform.(cloudcontroller.RealCloud); ok {
		originals[component.CloudController] = cloudcontroller.NewReal(cloud)
	}
	if machineapi.RunsOn(platform) {
		list.Components = append(list.Components, machineapi.New(platform), autoscaler.New())
		originals[component.MachineAPI] = machineapi.NewReal(platform)
	}
	if disks, ok := platform.(storage.Platform); ok {
		list.Components = append(list.Components, storage.New(disks))
	}

	if slices.Contains(original, component.ClusterAPI) {
		cloud, has := platform.(clusterapi.Cloud)
		switch {
		case !has:
			return List{}, errors.New("--machines cluster-api is for aws only")
		case slices.Contains(original, component.MachineAPI):
			return List{}, errors.New("--machines cluster-api does not go with --real machine-api, which is built without the migration")
		}
		list.Components = append(list.Components, clusterapi.New(cloud))
	}

	for _, name := range original {
		switch {
		case name == All || name == component.ClusterAPI || originals[name] != nil:
		case slices.Contains(MayBeReal, name):
			return List{}, fmt.Errorf("--real %s: the lab has no real one for this platform", name)
		default:
			return List{}, fmt.Errorf("--real takes only %s, or %s", Join(MayBeReal), All)
		}
	}
	for i, c := range list.Components {
		// The built-in Machine API is real code already, and carries more faults than its program does.
		byAll := slices.Contains(original, All) && c.Name() != component.MachineAPI
		if wanted := byAll || slices.Contains(original, c.Name()); wanted && originals[c.Name()] != nil {
			list.Components[i] = originals[c.Name()]
		}
	}
	for _, name := range without {
		switch {
		case !slices.Contains(Optional, name):
			return List{}, fmt.Errorf("--without takes only %s", Join(Optional))
		case name == component.ControllerManager: // The first nodes cannot join without it.
			list.AfterInstall = func() { manager.Stop() }
		default:
			list.Components = slices.DeleteFunc(list.Components, func(c component.Component) bool { return c.Name() == name })
		}
	}
	return list, nil
}

// Real returns the components that have taken a stand-in's place.
func (l List) Real() []component.Real {
	var originals []component.Real
	for _, c := range l.Components {
		if original, ok := c.(component.Real); ok {
			originals = append(originals, original)
		}
	}
	return originals
}

// IsReal reports whether a component has taken its stand-in's place.
func (l List) IsReal(name component.Name) bool {
	return slices.ContainsFunc(l.Real(), func(c component.Real) bool { return c.Name() == name })
}

// Crasher returns how to kill a component's program after one of its writes.
func (l List) Crasher(name component.Name) (*component.Crasher, error) {
	for _, c := range l.Components {
		if crashable, is := c.(component.Crashable); is && c.Name() == name {
			return crashable.Crasher(), nil
		}
	}
	return nil, fmt.Errorf("this lab runs no real %s: crash takes %s, and with --real also %s and %s",
		name, component.MachineAPI, component.MCO, component.CloudController)
}

// Programs returns what must be built before the components can start.
func (l List) Programs() []upstream.Program {
	var programs []upstream.Program
	for _, c := range l.Real() {
		programs = append(programs, c.Programs()...)
	}
	return programs
}

// Join writes names as a list for people.
func Join(names []component.Name) string {
	var words []string
	for _, name := range names {
		words = append(words, string(name))
	}
	return strings.Join(words, ", ")
}

package change

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/change/specpatch"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

const machineRoleLabel = "machine.openshift.io/cluster-api-machine-role"

// Source is the user's choice of what disposable workers are cloned from. Its zero value leaves that to the suite.
type Source struct {
	MachineSet string
	// Patch is applied to the provider spec of every clone.
	Patch specpatch.Patch
	// BootImage is only for the scenarios that ask for it.
	BootImage string
}

// CheckSource refuses a choice that does not fit the cluster.
func (c *Client) CheckSource(ctx context.Context) error {
	if c.Source.MachineSet == "" && c.Source.Patch.JSON == "" {
		return nil
	}
	_, err := c.SourceMachineSet(ctx)
	if none, ok := errors.AsType[*platform.NotApplicableError](err); ok {
		return fmt.Errorf("--provider-spec-patch has nothing to patch: %s", none.Reason)
	}
	return err
}

// SourceMachineSet returns the MachineSet to clone, with the user's patch applied. That is the one that the user named,
// or else the first that has a ready plain worker, or on a small cluster the first that would make one.
// If there is no such one, the error is a [*platform.NotApplicableError].
func (c *Client) SourceMachineSet(ctx context.Context) (*machinev1.MachineSet, error) {
	return c.toClone(ctx, c.Source.MachineSet)
}

func (c *Client) toClone(ctx context.Context, name string) (*machinev1.MachineSet, error) {
	sets, err := c.MachineSets(ctx)
	if err != nil {
		return nil, err
	}
	var set *machinev1.MachineSet
	if name == "" {
		set, err = firstPlain(sets, c.installedSmall(sets))
	} else {
		set, err = named(sets, name)
	}
	if err != nil {
		return nil, err
	}
	spec := set.Spec.Template.Spec.ProviderSpec.Value
	keysOf := c.Cluster.Platform()
	if state.ByClusterAPI(set) {
		keysOf = "" // A template has other keys, which the API server checks.
	}
	spec.Raw, err = c.Source.Patch.Apply(keysOf, spec.Raw)
	return set, err
}

// MachineSets returns the cluster's own MachineSets, without any run's clones. Each is as the API that is authoritative for it has it.
// Those of the Machine API come first, since every scenario has a meaning there.
func (c *Client) MachineSets(ctx context.Context) ([]machinev1.MachineSet, error) {
	old, twins, err := inBothAPIs(ctx, c.Cluster, c.Cluster.MachineSets, state.MachineNamespace, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing MachineSets: %w", err)
	}
	var first, last []machinev1.MachineSet
	for _, set := range state.Sorted(clusterapi.Merged(old, twins)) {
		switch {
		case metav1.HasLabel(set.ObjectMeta, state.MarkLabel):
		case !state.ByClusterAPI(set):
			first = append(first, *set)
		default:
			if err := c.fillProviderSpec(ctx, set); err != nil {
				return nil, fmt.Errorf("reading the template of MachineSet %s: %w", set.Name, err)
			}
			last = append(last, *set)
		}
	}
	return append(first, last...), nil
}

// installedSmall reports whether the installer has left every MachineSet empty, as the control plane takes the workloads.
// The Machines of that control plane show that the sets can be trusted. A UPI cluster may have sets that nobody has ever filled in.
func (c *Client) installedSmall(sets []machinev1.MachineSet) bool {
	takesWorkloads := func(node *corev1.Node) bool {
		isBoth := facts.IsControlPlane(node) && slices.Contains(facts.Roles(node.Labels), "worker")
		return isBoth && node.Annotations[state.MachineAnnotation] != ""
	}
	wantsWorkers := func(set machinev1.MachineSet) bool { return ptr.Deref(set.Spec.Replicas, 1) > 0 }
	return !slices.ContainsFunc(sets, wantsWorkers) && len(c.Timeline.Nodes(takesWorkloads)) > 0
}

func firstPlain(sets []machinev1.MachineSet, evenEmpty bool) (*machinev1.MachineSet, error) {
	var passedOver []string
	for i, set := range sets {
		if set.Status.ReadyReplicas == 0 && !evenEmpty {
			continue
		}
		why := cmp.Or(WhyNotClonable(&set), whyNotPlain(&set))
		if why == "" {
			return &sets[i], nil
		}
		passedOver = append(passedOver, set.Name+" "+why)
	}
	const none = "the cluster has no MachineSet with a ready worker"
	if len(passedOver) == 0 {
		return nil, platform.NotApplicable(none)
	}
	return nil, platform.NotApplicable("%s that can be cloned: %s", none, strings.Join(passedOver, "; "))
}

func named(sets []machinev1.MachineSet, name string) (*machinev1.MachineSet, error) {
	var names []string
	for i, set := range sets {
		names = append(names, set.Name)
		if set.Name != name {
			continue
		}
		if why := WhyNotClonable(&set); why != "" {
			return nil, fmt.Errorf("MachineSet %s cannot be cloned, as it %s", name, why)
		}
		return &sets[i], nil
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("unknown MachineSet %q: the cluster has none", name)
	}
	return nil, fmt.Errorf("unknown MachineSet %q: did you mean %s?", name, text.Nearest(name, names))
}

// providerOptions is what any platform's provider spec may say about how lasting, how large and how unique its hosts are.
type providerOptions struct {
	SpotMarketOptions, SpotVMOptions      *struct{}
	MarketType, InstanceType, MachineType string
	Preemptible                           bool
	Network                               struct {
		Devices []struct{ IPAddrs, AddressesFromPools []any }
	}
}

func (o providerOptions) isSpot() bool {
	return o.SpotMarketOptions != nil || o.SpotVMOptions != nil || o.MarketType == "Spot" || o.Preemptible
}

func optionsOf(set *machinev1.MachineSet) (options providerOptions) {
	if spec := set.Spec.Template.Spec.ProviderSpec.Value; spec != nil {
		// Another platform may give one of these names another type; the fields that fit are still read.
		_ = json.Unmarshal(spec.Raw, &options)
	}
	return options
}

// WhyNotClonable says why a clone of the set could not be tested, or would do harm. It returns "" if neither is so.
func WhyNotClonable(set *machinev1.MachineSet) string {
	template := set.Spec.Template
	switch {
	case template.Spec.ProviderSpec.Value == nil && state.ByClusterAPI(set):
		return "has no template that can be read, or is of a Cluster API before " + clusterapi.Version
	case template.Spec.ProviderSpec.Value == nil:
		return "has no provider spec"
	case set.DeletionTimestamp != nil:
		return "is being deleted"
	case !state.ByClusterAPI(set) && !byMachineAPI(set.Spec.AuthoritativeAPI, set.Status.AuthoritativeAPI, template.Spec.AuthoritativeAPI):
		return "is moving to or from Cluster API, or its side there cannot be read"
	case facts.MakesWindows(template.Labels):
		return "makes Windows nodes"
	case template.Labels[machineRoleLabel] == "master",
		facts.IsControlPlane(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: template.Spec.Labels}}):
		return "makes control-plane nodes"
	}
	for _, device := range optionsOf(set).Network.Devices {
		if len(device.IPAddrs)+len(device.AddressesFromPools) > 0 {
			return "uses static addresses"
		}
	}
	return ""
}

// whyNotPlain says why the suite does not pick the set by itself, or returns "".
func whyNotPlain(set *machinev1.MachineSet) string {
	template, options := set.Spec.Template, optionsOf(set)
	switch role := template.Labels[machineRoleLabel]; {
	case (role != "" && role != "worker") || len(state.Missing(facts.Roles(template.Spec.Labels), []string{"worker"})) > 0:
		return "makes nodes with a special role"
	case slices.ContainsFunc(template.Spec.Taints, func(t corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }):
		return "makes tainted nodes"
	case options.isSpot():
		return "makes spot instances"
	case facts.IsMetalType(cmp.Or(options.InstanceType, options.MachineType)):
		return "makes bare-metal instances" // They are slow to boot, and dear.
	}
	return ""
}

func byMachineAPI(authorities ...machinev1.MachineAuthority) bool {
	return !slices.ContainsFunc(authorities, func(a machinev1.MachineAuthority) bool {
		return a != "" && a != machinev1.MachineAuthorityMachineAPI
	})
}

package change

import (
	"context"
	"errors"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/state"
)

// inBothAPIs lists a kind in the Machine API and in Cluster API. Only the API of the namespace that is named
// must let the user list it, so that rights in the Machine API alone stay enough for its own workers.
func inBothAPIs[T state.Object](
	ctx context.Context, c *cluster.Connection, client func(string) cluster.Machinery[T], needed string, options metav1.ListOptions,
) (old, twins map[string]T, _ error) {
	found := map[string]map[string]T{state.MachineNamespace: {}}
	for _, namespace := range c.MachineNamespaces() {
		objects, err := client(namespace).ByName(ctx, options)
		if err != nil && (namespace == needed || !apierrors.IsForbidden(err)) {
			return nil, nil, err
		}
		found[namespace] = objects
	}
	return found[state.MachineNamespace], found[state.ClusterAPINamespace], nil
}

// machinesAnywhere returns the authoritative side of each Machine that the options select, or the mirror if only that is left.
func (c *Client) machinesAnywhere(ctx context.Context, needed string, options metav1.ListOptions) (machines []machinev1.Machine, _ error) {
	all, twins, err := inBothAPIs(ctx, c.Cluster, c.Cluster.Machines, needed, options)
	for name, twin := range twins {
		all[name] = clusterapi.Authoritative(all[name], twin)
	}
	for _, machine := range state.Sorted(all) {
		machines = append(machines, *machine)
	}
	return machines, err
}

// templateKind returns the kind of the provider's template that a set's view refers to, and where the API serves it.
func (c *Client) templateKind(ctx context.Context, view *machinev1.MachineSet) (cluster.Resource, error) {
	like := &unstructured.Unstructured{}
	like.SetGroupVersionKind(c.Cluster.Preferred(clusterapi.InfrastructureGroup).WithKind(clusterapi.TemplateOf(view).Kind))
	return c.Cluster.ResourceOf(ctx, like)
}

// fillProviderSpec puts the spec of a set's template into the set's view. It leaves none if the template cannot be had,
// or if the cluster has another version of Cluster API than the one that the suite writes.
func (c *Client) fillProviderSpec(ctx context.Context, view *machinev1.MachineSet) error {
	template := &unstructured.Unstructured{}
	template.SetNamespace(view.Namespace)
	template.SetName(clusterapi.TemplateOf(view).Name)
	var spec *runtime.RawExtension
	defer func() { view.Spec.Template.Spec.ProviderSpec.Value = spec }()
	if c.Cluster.Preferred(clusterapi.Group).Version != clusterapi.Version {
		return nil
	}
	resource, err := c.templateKind(ctx, view)
	if err == nil {
		err = c.Cluster.Get(ctx, resource, template)
	}
	if apierrors.IsForbidden(err) || meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return cluster.IgnoreNotFound(err)
	}
	spec = &runtime.RawExtension{}
	spec.Raw, err = clusterapi.ProviderSpec(template)
	return err
}

// cloneInClusterAPI writes a clone into the ledger, and creates its template and then the set. OpenShift makes no mirror of such a set.
func (c *Client) cloneInClusterAPI(
	ctx context.Context, entry ledger.Entry, from string, clone *machinev1.MachineSet,
) (ledger.Entry, error) {
	sets := c.Cluster.MachineSets(state.ClusterAPINamespace)
	source, err := sets.Untyped.Get(ctx, from, metav1.GetOptions{})
	view, err := sets.Decode(source, err)
	if err != nil {
		return ledger.Entry{}, err
	}
	kind, err := c.templateKind(ctx, view)
	if err != nil {
		return ledger.Entry{}, err
	}
	template, set, err := clusterapi.Clone(source, clone, kind.GroupVersion().WithKind(kind.Kind))
	if err != nil {
		return ledger.Entry{}, err
	}
	entry.MachineSet.Template = new(addressOf(kind, clone))
	if entry, err = c.Ledger.Record(ctx, entry); err != nil {
		return entry, err
	}
	// Nothing else knows the keys of a template, so the API server is to refuse one that a patch has misspelt.
	strictly := metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}
	if err := cluster.IgnoreExists(c.clientFor(*entry.MachineSet.Template).Create(ctx, template, strictly)); err != nil {
		return entry, refusal(err)
	}
	err = refusal(cluster.IgnoreExists(sets.Untyped.Create(ctx, set, strictly)))
	if _, refused := errors.AsType[*Refusal](err); refused && len(view.Spec.Template.Spec.Taints) == 0 {
		// A Machine's taints take a feature gate. The Node still gets the run's, from RepelWorkloads.
		unstructured.RemoveNestedField(set.Object, "spec", "template", "spec", "taints")
		err = refusal(cluster.IgnoreExists(sets.Untyped.Create(ctx, set, strictly)))
	}
	return entry, err
}

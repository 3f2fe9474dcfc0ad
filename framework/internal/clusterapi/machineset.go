package clusterapi

import (
	"encoding/json"
	"errors"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type machineSet struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Replicas *int32               `json:"replicas,omitempty"`
		Selector metav1.LabelSelector `json:"selector"`
		Deletion struct {
			Order string `json:"order,omitempty"`
		} `json:"deletion,omitzero"`
		Template struct {
			Metadata machinev1.ObjectMeta `json:"metadata"`
			Spec     machineSpec          `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		Reported           `json:",inline"`
		Replicas           int32 `json:"replicas"`
		ReadyReplicas      int32 `json:"readyReplicas"`
		ObservedGeneration int64 `json:"observedGeneration"`
	} `json:"status,omitzero"`
}

// view has the reference to the provider's template where the provider spec would be: see [TemplateOf].
func (from machineSet) view() *machinev1.MachineSet {
	const authority = machinev1.MachineAuthorityClusterAPI
	template := machinev1.MachineTemplateSpec{ObjectMeta: from.Spec.Template.Metadata}
	template.Spec = from.Spec.Template.Spec.view(template.Labels, template.Annotations)
	reference, _ := json.Marshal(from.Spec.Template.Spec.InfrastructureRef) // Strings always marshal.
	template.Spec.ProviderSpec.Value = &runtime.RawExtension{Raw: reference}
	to := &machinev1.MachineSet{
		ObjectMeta: viewMeta(from.Metadata),
		Spec: machinev1.MachineSetSpec{
			AuthoritativeAPI: authority, Replicas: from.Spec.Replicas, Selector: from.Spec.Selector,
			DeletePolicy: from.Spec.Deletion.Order, Template: template,
		},
		Status: machinev1.MachineSetStatus{
			AuthoritativeAPI: authority, Replicas: from.Status.Replicas, ReadyReplicas: from.Status.ReadyReplicas,
			ObservedGeneration: from.Status.ObservedGeneration, Conditions: from.Status.paused(from.Metadata),
		},
	}
	if blocked := from.Status.All().Of("ScalingUp").Message; blocked != "" {
		to.Status.ErrorMessage = &blocked
	}
	return to
}

func storedMachineSet(from *machinev1.MachineSet) *machineSet {
	to, template := &machineSet{Metadata: from.ObjectMeta}, from.Spec.Template
	to.Spec.Replicas, to.Spec.Selector, to.Spec.Deletion.Order = from.Spec.Replicas, from.Spec.Selector, from.Spec.DeletePolicy
	meta := &to.Spec.Template.Metadata
	meta.Labels, meta.Annotations, to.Spec.Template.Spec = storedSpec(template.Labels, template.Annotations, template.Spec)
	return to
}

// TemplateOf returns the provider's template that a set's view refers to.
func TemplateOf(view *machinev1.MachineSet) (template Reference) {
	_ = json.Unmarshal(view.Spec.Template.Spec.ProviderSpec.Value.Raw, &template) // The view has marshalled it.
	return template
}

// ProviderSpec returns the part of a provider's template that does the job of the Machine API's provider spec.
func ProviderSpec(template *unstructured.Unstructured) ([]byte, error) {
	spec, _, err := unstructured.NestedMap(template.Object, "spec", "template", "spec")
	if err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", template.GetKind(), template.GetName(), err)
	}
	return json.Marshal(spec)
}

// Clone returns the template and the set that make up a clone of source. Both have the name and the labels of the clone's view,
// whose provider spec is as [ProviderSpec] returns it.
// The Machines get the view's labels, annotations and taints, and the rest of the source's spec.
func Clone(source *unstructured.Unstructured, view *machinev1.MachineSet, templateKind schema.GroupVersionKind) (
	template, set *unstructured.Unstructured, _ error,
) {
	cluster, _, clusterErr := unstructured.NestedString(source.Object, "spec", "clusterName")
	machines, _, machinesErr := unstructured.NestedMap(source.Object, "spec", "template", "spec")
	view = view.DeepCopy()
	// Cluster API's own labels tie a Machine to the source, and to the MachineDeployment that may own that.
	view.Spec.Template.Labels = withoutOwn(view.Spec.Template.Labels)
	view.Spec.Template.Labels[clusterLabel], view.Labels[clusterLabel] = cluster, cluster
	fields, err := New(view, cluster)
	var spec map[string]any
	if err := errors.Join(clusterErr, machinesErr, err, json.Unmarshal(view.Spec.Template.Spec.ProviderSpec.Value.Raw, &spec)); err != nil {
		return nil, nil, err
	}
	if taints, has, _ := unstructured.NestedSlice(fields, "spec", "template", "spec", "taints"); has {
		machines["taints"] = taints
	}
	set = &unstructured.Unstructured{Object: fields}
	set.SetGroupVersionKind(source.GroupVersionKind())
	template = &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"template": map[string]any{"spec": spec}}}}
	template.SetGroupVersionKind(templateKind)
	template.SetName(view.Name)
	template.SetLabels(view.Labels)
	return template, set, errors.Join(
		unstructured.SetNestedMap(fields, machines, "spec", "template", "spec"),
		unstructured.SetNestedField(fields, view.Name, "spec", "template", "spec", "infrastructureRef", "name"))
}

package clusterapi

import (
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodelife/nodelife/framework/state"
)

// A lifecycle hook is an annotation whose key is one of these and the hook's name, and whose value is the hook's owner.
const (
	preDrainHook     = "pre-drain.delete.hook.machine." + Group + "/"
	preTerminateHook = "pre-terminate.delete.hook.machine." + Group + "/"
)

// Reference names one of a provider's objects.
type Reference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

type taint struct {
	corev1.Taint `json:",inline"`
	// Propagation is Always, or OnInitialization for a taint that anybody may then take off the Node.
	Propagation string `json:"propagation"`
}

const always = "Always"

type machineSpec struct {
	ProviderID        *string   `json:"providerID,omitempty"`
	InfrastructureRef Reference `json:"infrastructureRef,omitzero"`
	Taints            []taint   `json:"taints,omitempty"`
}

// machine has the fields that v1beta1 and v1beta2 share, or that tell the same in either.
type machine struct {
	APIVersion string            `json:"apiVersion"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       machineSpec       `json:"spec"`
	Status     machineStatus     `json:"status,omitzero"`
}

func (from machine) view() *machinev1.Machine {
	from.Spec.Taints = slices.DeleteFunc(from.Spec.Taints, func(t taint) bool { return t.Propagation != always })
	to := &machinev1.Machine{ObjectMeta: viewMeta(from.Metadata)}
	to.Spec = from.Spec.view(to.Labels, to.Annotations)
	if from.APIVersion != Group+"/"+Version {
		to.Spec.ObjectMeta = machinev1.ObjectMeta{} // Some releases with v1beta1 copy only a few labels to the Node.
	}
	if set := to.Labels[Group+"/set-name"]; set != "" {
		to.Labels[state.MachineSetLabel] = set
	}
	from.Status.fill(to)
	return to
}

// view takes the lifecycle hooks out of the annotations. OpenShift has Cluster API copy all labels and annotations to the Node.
func (from machineSpec) view(labels, annotations map[string]string) machinev1.MachineSpec {
	to := machinev1.MachineSpec{ProviderID: from.ProviderID, AuthoritativeAPI: machinev1.MachineAuthorityClusterAPI}
	to.LifecycleHooks.PreDrain = takeHooks(annotations, preDrainHook)
	to.LifecycleHooks.PreTerminate = takeHooks(annotations, preTerminateHook)
	to.Labels, to.Annotations = withoutOwn(labels), withoutOwn(annotations)
	for _, each := range from.Taints {
		to.Taints = append(to.Taints, each.Taint)
	}
	return to
}

func takeHooks(annotations map[string]string, prefix string) (hooks []machinev1.LifecycleHook) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if name, isHook := strings.CutPrefix(key, prefix); isHook {
			hooks = append(hooks, machinev1.LifecycleHook{Name: name, Owner: annotations[key]})
			delete(annotations, key)
		}
	}
	return hooks
}

// withoutOwn leaves out the keys that are Cluster API's own.
func withoutOwn(all map[string]string) map[string]string {
	rest := maps.Clone(all)
	maps.DeleteFunc(rest, func(key, _ string) bool { return strings.Contains(key, Group+"/") || key == "machine-template-hash" })
	return rest
}

func storedMachine(from *machinev1.Machine) *machine {
	to := &machine{Metadata: from.ObjectMeta}
	to.Metadata.Labels, to.Metadata.Annotations, to.Spec = storedSpec(from.Labels, from.Annotations, from.Spec)
	return to
}

func storedSpec(ownLabels, ownAnnotations map[string]string, from machinev1.MachineSpec) (_, _ map[string]string, to machineSpec) {
	annotations := storedAnnotations(from.Annotations, ownAnnotations)
	for _, hook := range from.LifecycleHooks.PreDrain {
		annotations[preDrainHook+hook.Name] = hook.Owner
	}
	for _, hook := range from.LifecycleHooks.PreTerminate {
		annotations[preTerminateHook+hook.Name] = hook.Owner
	}
	for _, each := range from.Taints {
		to.Taints = append(to.Taints, taint{each, always})
	}
	return labels.Merge(from.Labels, ownLabels), annotations, to
}

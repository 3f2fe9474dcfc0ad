// Package clusterapi is the one place that knows how Cluster API says what the Machine API says.
//
// The rest of the suite has only the Machine API's Go types. A Machine, a MachineSet or a MachineHealthCheck of Cluster API
// comes to it as a view: an object of that type in Cluster API's namespace. [View] makes one, and [Stored] is the way back.
package clusterapi

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// Group is Cluster API's own.
	Group = "cluster.x-k8s.io"
	// InfrastructureGroup is that of its providers.
	InfrastructureGroup = "infrastructure." + Group
	// Version is the only one that the suite writes. It also reads v1beta1.
	Version = "v1beta2"

	clusterLabel = Group + "/cluster-name"
)

// DescribeCommand returns the oc command for a Machine or a MachineSet of either API. It names the group, as both have the plural.
func DescribeCommand(clusterAPI bool, plural, name string) string {
	group := machinev1.GroupName
	if clusterAPI {
		group = Group
	}
	return fmt.Sprintf("oc -n %s describe %s.%s %s", state.NamespaceOfAPI(clusterAPI), plural, group, text.ShellWord(name))
}

// View returns a Machine, a MachineSet or a MachineHealthCheck of Cluster API as the Machine API's type of that name.
func View(object *unstructured.Unstructured) (state.Object, error) {
	switch object.GetKind() {
	case "Machine":
		return view(object, machine.view)
	case "MachineSet":
		return view(object, machineSet.view)
	case "MachineHealthCheck":
		return view(object, healthCheck.view)
	}
	return nil, fmt.Errorf("the Machine API has nothing like a %s of Cluster API", object.GetKind())
}

func view[From any, To state.Object](object *unstructured.Unstructured, convert func(From) To) (state.Object, error) {
	var from From
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &from); err != nil {
		return nil, fmt.Errorf("reading Cluster API's %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return convert(from), nil
}

// IsView reports whether an object is one that [View] made, or could have made.
func IsView(object any) bool {
	switch typed := object.(type) {
	case *machinev1.Machine, *machinev1.MachineSet, *machinev1.MachineHealthCheck:
		return state.ByClusterAPI(typed.(metav1.Object))
	}
	return false
}

// Stored returns what to encode in place of an object. Of a view, that is the fields which both APIs have, as Cluster API spells them.
// The difference between two such values is a merge patch for the stored object. Anything else is returned as it is.
func Stored(object any) any {
	if !IsView(object) {
		return object
	}
	switch typed := object.(type) {
	case *machinev1.Machine:
		return storedMachine(typed)
	case *machinev1.MachineSet:
		return storedMachineSet(typed)
	}
	return storedHealthCheck(object.(*machinev1.MachineHealthCheck))
}

// New returns the fields of a new object in the named cluster, for one that [IsView].
func New(object state.Object, cluster string) (map[string]any, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(Stored(object))
	if err != nil {
		return nil, fmt.Errorf("encoding %s for Cluster API: %w", object.GetName(), err)
	}
	return fields, unstructured.SetNestedField(fields, cluster, "spec", "clusterName")
}

// renamed holds the Machine API's name for each of Cluster API's annotations that means the same.
var renamed = map[string]string{
	Group + "/delete-machine":                     "machine.openshift.io/delete-machine",
	"machine." + Group + "/exclude-node-draining": "machine.openshift.io/exclude-node-draining",
}

// viewMeta renames annotations, also in the managed fields that say who wrote them.
func viewMeta(meta metav1.ObjectMeta) metav1.ObjectMeta {
	fields := map[string]string{"deletion": "deletePolicy"}
	for theirs, ours := range renamed {
		if value, has := meta.Annotations[theirs]; has {
			delete(meta.Annotations, theirs)
			// The Machine API takes an empty value for no annotation, and Cluster API does not.
			meta.Annotations[ours], fields[theirs] = cmp.Or(value, "true"), ours
		}
	}
	for _, entry := range meta.ManagedFields {
		for theirs, ours := range fields {
			if entry.FieldsV1 != nil && entry.Subresource != "status" {
				entry.FieldsV1.SetRawBytes(bytes.ReplaceAll(entry.FieldsV1.GetRawBytes(), []byte(`"f:`+theirs+`"`), []byte(`"f:`+ours+`"`)))
			}
		}
	}
	return meta
}

func storedAnnotations(from ...map[string]string) map[string]string {
	annotations := map[string]string{}
	for _, some := range from {
		maps.Copy(annotations, some)
	}
	for theirs, ours := range renamed {
		if value, has := annotations[ours]; has {
			delete(annotations, ours)
			annotations[theirs] = value
		}
	}
	// Cluster API has one name for what the Machine API has two.
	if value, has := annotations["machine.openshift.io/cluster-api-delete-machine"]; has {
		annotations[Group+"/delete-machine"] = value
	}
	return annotations
}

// Conditions are those of an object of Cluster API or HyperShift.
type Conditions []machinev1.Condition

// Of returns the condition of a type, which is blank if there is none.
func (all Conditions) Of(kind machinev1.ConditionType) machinev1.Condition {
	if i := slices.IndexFunc(all, func(c machinev1.Condition) bool { return c.Type == kind }); i >= 0 {
		return all[i]
	}
	return machinev1.Condition{}
}

// Drain returns the condition that says that a deleted Machine's node is still being drained, if one does.
func (all Conditions) Drain() (_ machinev1.Condition, draining bool) {
	if deleting := all.Of("Deleting"); deleting.Reason == "DrainingNode" {
		return deleting, true
	}
	drained := all.Of("DrainingSucceeded")
	return drained, drained.Status == corev1.ConditionFalse
}

// Reported is where each version keeps the conditions of v1beta2. Those of v1beta1 come first.
type Reported struct {
	Conditions Conditions `json:"conditions"`
	V1Beta2    struct {
		Conditions Conditions `json:"conditions"`
	} `json:"v1beta2"`
}

// All returns the conditions of both versions.
func (c Reported) All() Conditions { return slices.Concat(c.Conditions, c.V1Beta2.Conditions) }

// paused returns the Paused condition of a view, if it has one. It is true as soon as the annotation asks for that.
func (c Reported) paused(meta metav1.ObjectMeta) []machinev1.Condition {
	if metav1.HasAnnotation(meta, Group+"/paused") || c.All().Of(pausedCondition).Status == corev1.ConditionTrue {
		return []machinev1.Condition{{Type: pausedCondition, Status: corev1.ConditionTrue}}
	}
	return nil
}

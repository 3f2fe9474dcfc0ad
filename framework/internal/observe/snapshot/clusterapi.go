package snapshot

import (
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/state"
)

// clusterAPIMachine has the fields that v1beta1 and v1beta2 share, or that tell the same in either.
type clusterAPIMachine struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		ProviderID *string `json:"providerID"`
	} `json:"spec"`
	Status struct {
		Phase          string                  `json:"phase"`
		NodeRef        *corev1.ObjectReference `json:"nodeRef"`
		Addresses      []corev1.NodeAddress    `json:"addresses"`
		FailureMessage *string                 `json:"failureMessage"`
		LastUpdated    *metav1.Time            `json:"lastUpdated"`
		Conditions     []machinev1.Condition   `json:"conditions"`
	} `json:"status"`
}

func reduceClusterAPIMachine(object *unstructured.Unstructured) func(*Snapshot) {
	var from clusterAPIMachine
	if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &from) != nil {
		return nil
	}
	// A paused Machine is the copy of one that the Machine API manages.
	if _, paused := from.Metadata.Annotations["cluster.x-k8s.io/paused"]; paused {
		return nil
	}
	from.Metadata.ManagedFields = nil
	machine := &machinev1.Machine{
		ObjectMeta: from.Metadata,
		Spec:       machinev1.MachineSpec{ProviderID: from.Spec.ProviderID},
		Status: machinev1.MachineStatus{
			Phase: &from.Status.Phase, NodeRef: from.Status.NodeRef, Addresses: from.Status.Addresses,
			ErrorMessage: from.Status.FailureMessage, LastUpdated: from.Status.LastUpdated,
		},
	}
	if machine.DeletionTimestamp != nil {
		draining := slices.ContainsFunc(from.Status.Conditions, func(c machinev1.Condition) bool {
			return (c.Type == "DrainingSucceeded" && c.Status == corev1.ConditionFalse) ||
				(c.Type == "Deleting" && c.Reason == "DrainingNode")
		})
		if draining {
			machine.Status.Conditions = []machinev1.Condition{{Type: machinev1.MachineDrainable, Status: corev1.ConditionTrue}}
		}
	} else if state.Phase(machine) == "" {
		machine.Status.Phase = new("Pending")
	}
	return func(s *Snapshot) { s.ClusterAPI[machine.Name] = machine }
}

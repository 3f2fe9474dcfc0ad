package clustertest

import (
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

// Ignition is the worker stub of a [Healthy] cluster.
const Ignition = `{"ignition":{"version":"3.4.0"}}`

const workerSet = "workers"

// Healthy returns statetest's hosts 0 to n-1 and their pools, with the workers' MachineSet and Ignition stub.
func Healthy(n int) []Object {
	objects := []Object{statetest.Pool("master", 1), statetest.Pool("worker", n-1), MachineSet(workerSet, n-1), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace, Name: "worker-user-data-managed"},
		Data:       map[string][]byte{"userData": []byte(Ignition)},
	}}
	for i := range n {
		machine := statetest.Machine(i)
		machine.Finalizers = []string{machinev1.MachineFinalizer}
		if i > 0 {
			machine.Labels = map[string]string{state.MachineSetLabel: workerSet}
		}
		objects = append(objects, statetest.Node(i), machine)
	}
	return objects
}

// MachineSet is a set of that many ready workers.
func MachineSet(name string, replicas int) *machinev1.MachineSet {
	set := &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace, Name: name}}
	set.Spec.Replicas = new(int32(replicas))
	set.Status.Replicas = int32(replicas)
	set.Status.ReadyReplicas = int32(replicas)
	set.Spec.Selector.MatchLabels = map[string]string{state.MachineSetLabel: name}
	set.Spec.Template.Labels = map[string]string{state.MachineSetLabel: name}
	set.Spec.Template.Spec.ProviderSpec.Value = &runtime.RawExtension{Raw: []byte(`{"instanceType":"m6i.xlarge"}`)}
	return set
}

// Member is statetest's Machine i as a set would have made it just now. Its name is the set's, a dash and its own.
func Member(set *machinev1.MachineSet, i int) *machinev1.Machine {
	machine := Fresh(statetest.Machine(i))
	machine.Name = set.Name + "-" + machine.Name
	machine.Labels = set.Spec.Template.DeepCopy().Labels
	machine.Finalizers = []string{machinev1.MachineFinalizer}
	return machine
}

// HealthCheck is a MachineHealthCheck that covers the workers of a [Healthy] cluster.
func HealthCheck(name string) *machinev1.MachineHealthCheck {
	return &machinev1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace, Name: name},
		Spec:       machinev1.MachineHealthCheckSpec{Selector: MachineSet(workerSet, 0).Spec.Selector},
	}
}

// Pod is a running pod that a ReplicaSet owns.
func Pod(namespace, name, node string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, OwnerReferences: []metav1.OwnerReference{
			{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: name, UID: "owner", Controller: new(true)},
		}},
		Spec:   corev1.PodSpec{NodeName: node},
		Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
}

// Untyped is an object of any kind with nothing in it.
func Untyped(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

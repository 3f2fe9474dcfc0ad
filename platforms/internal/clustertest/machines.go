package clustertest

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Machine returns a Machine with the provider spec.
func Machine(name string, providerSpec map[string]any) *unstructured.Unstructured {
	return machineObject("Machine", name, map[string]any{"providerSpec": map[string]any{"value": providerSpec}})
}

// MachineSet returns a MachineSet whose Machines get the provider spec.
func MachineSet(name string, providerSpec map[string]any) *unstructured.Unstructured {
	return machineObject("MachineSet", name, map[string]any{"template": map[string]any{"spec": Machine("", providerSpec).Object["spec"]}})
}

func machineObject(kind, name string, spec map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "machine.openshift.io/v1beta1", "kind": kind, "spec": spec,
		"metadata": map[string]any{"namespace": "openshift-machine-api", "name": name},
	}}
}

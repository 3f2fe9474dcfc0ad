package clusterapi

import (
	"errors"
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	roleLabel = "machine.openshift.io/cluster-api-machine-role"
	typeLabel = "machine.openshift.io/cluster-api-machine-type"
	setLabel  = "machine.openshift.io/cluster-api-machineset"
)

// errTaints is the original's refusal too.
var errTaints = errors.New("spec.taints: taints are not currently supported")

// convert returns a Machine's labels and spec in Cluster API, and the spec of the provider's object. The reference to that is left blank.
func (m mirrors) convert(labels map[string]string, from *machinev1.MachineSpec) (clusterv1.MachineTemplateSpec, map[string]any, error) {
	var to clusterv1.MachineTemplateSpec
	converted, err := m.provider.Convert(from)
	if len(from.Taints) > 0 {
		err = errTaints
	}
	// Cluster API has one set of labels for a Machine and its Node.
	to.Labels = map[string]string{clusterv1.ClusterNameLabel: m.cluster}
	for key, value := range labels {
		if key == roleLabel || key == typeLabel {
			key, value = clusterv1.NodeRoleLabelPrefix+"/"+value, ""
		}
		to.Labels[key] = value
	}
	maps.Copy(to.Labels, from.Labels)
	to.Spec = clusterv1.MachineSpec{
		ClusterName: m.cluster, FailureDomain: converted.FailureDomain,
		Bootstrap: clusterv1.Bootstrap{DataSecretName: &converted.UserDataSecret},
	}
	return to, converted.Spec, err
}

// nodeLabels returns what the Machine API's side has as its Node's labels. As on OpenShift, that includes the name of the set.
func nodeLabels(from map[string]string) map[string]string {
	labels := maps.Clone(from)
	maps.DeleteFunc(labels, func(key, _ string) bool { return strings.Contains(key, "cluster.x-k8s.io/") })
	return labels
}

func machineAPILabels(from map[string]string) map[string]string {
	labels := map[string]string{}
	for key, value := range nodeLabels(from) {
		if role, isRole := strings.CutPrefix(key, clusterv1.NodeRoleLabelPrefix+"/"); isRole {
			labels[roleLabel], labels[typeLabel] = role, role
		} else {
			labels[key] = value
		}
	}
	return labels
}

// MachineAPIStatus returns the phase, the Node and the addresses of a Machine, as the Machine API has them.
func MachineAPIStatus(m *clusterv1.Machine) (status machinev1.MachineStatus) {
	if slices.Contains([]string{machinev1.PhaseProvisioning, machinev1.PhaseProvisioned, machinev1.PhaseRunning}, m.Status.Phase) {
		status.Phase = new(m.Status.Phase)
	}
	if m.Status.NodeRef.IsDefined() {
		status.NodeRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: m.Status.NodeRef.Name}
	}
	for _, address := range m.Status.Addresses {
		kind := corev1.NodeAddressType(address.Type)
		status.Addresses = append(status.Addresses, corev1.NodeAddress{Type: kind, Address: address.Address})
	}
	return status
}

func copyStatus(to *clusterv1.MachineStatus, from machinev1.MachineStatus) {
	to.Phase, to.Addresses = *from.Phase, nil
	to.Initialization.BootstrapDataSecretCreated, to.Initialization.InfrastructureProvisioned = new(true), new(true)
	if from.NodeRef != nil {
		to.NodeRef.Name = from.NodeRef.Name
	}
	for _, address := range from.Addresses {
		kind := clusterv1.MachineAddressType(address.Type)
		to.Addresses = append(to.Addresses, clusterv1.MachineAddress{Type: kind, Address: address.Address})
	}
}

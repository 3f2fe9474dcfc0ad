package state

import (
	"net/netip"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// ReadyCondition returns a node's Ready condition, which is blank if it has none yet.
func ReadyCondition(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// IsReady reports whether a node's Ready condition is true.
func IsReady(node *corev1.Node) bool { return ReadyCondition(node).Status == corev1.ConditionTrue }

// IsLinux is false for Windows nodes, which the suite leaves alone.
func IsLinux(node *corev1.Node) bool { return node.Labels[corev1.LabelOSStable] != "windows" }

// Canonical spells a name or an IP address as the approver compares it.
func Canonical(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil {
		return ip.Unmap().String()
	}
	return strings.ToLower(strings.TrimSuffix(address, "."))
}

// Addresses returns the distinct canonical values of the given types, or of all types.
// Healthy clusters list one value under several types, and some list empty ones.
func Addresses(addresses []corev1.NodeAddress, types ...corev1.NodeAddressType) []string {
	var values []string
	for _, address := range addresses {
		value := Canonical(address.Address)
		if value != "" && (len(types) == 0 || slices.Contains(types, address.Type)) && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// Missing returns the wanted values that are not among those had.
func Missing(wanted, had []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(value string) bool { return slices.Contains(had, value) })
}

// Phase returns a Machine's phase, or "".
func Phase(machine *machinev1.Machine) string { return ptr.Deref(machine.Status.Phase, "") }

// MachineCondition returns a Machine's condition of that type, which is blank if it has none.
func MachineCondition(machine *machinev1.Machine, kind machinev1.ConditionType) machinev1.Condition {
	for _, condition := range machine.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return machinev1.Condition{}
}

// NodeRef returns the name of a Machine's Node, or "". The reference's UID may be stale.
func NodeRef(machine *machinev1.Machine) string {
	if machine.Status.NodeRef == nil {
		return ""
	}
	return machine.Status.NodeRef.Name
}

// backs reports whether a Machine is the one behind a Node, whether or not the link has formed.
func backs(machine *machinev1.Machine, node *corev1.Node) bool {
	if ref := NodeRef(machine); ref != "" {
		return ref == node.Name
	}
	if id := ptr.Deref(machine.Spec.ProviderID, ""); id != "" && node.Spec.ProviderID != "" {
		return strings.EqualFold(id, node.Spec.ProviderID)
	}
	if slices.Contains(Addresses(machine.Status.Addresses, corev1.NodeInternalDNS), Canonical(node.Name)) {
		return true
	}
	// The installer names a control-plane host after its Machine, which has nothing else until the Machine API runs.
	if Phase(machine) == "" && len(machine.Status.Addresses) == 0 {
		return machine.Name == firstLabel(node.Name)
	}
	ips := Addresses(node.Status.Addresses, corev1.NodeInternalIP)
	return len(ips) > 0 && slices.Contains(Addresses(machine.Status.Addresses, corev1.NodeInternalIP), ips[0])
}

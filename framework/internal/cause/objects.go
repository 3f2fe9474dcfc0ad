package cause

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// A log keeps complaints that have long been answered. Each function here says whether the objects still bear one out.

// pending returns the newest of some requests if it is pending, and nil otherwise.
func pending(requests []*state.CSR) *state.CSR {
	if n := len(requests); n > 0 && requests[n-1].Status() == "pending" {
		return requests[n-1]
	}
	return nil
}

func requestPending(host state.Host) bool {
	return cmp.Or(pending(host.ClientCSRs), pending(host.ServingCSRs)) != nil
}

// listedOnlyAs reports whether a host's Machine lacks the name that it asks for, and has one that is alike.
func listedOnlyAs(host state.Host, alike func(listed, asked string) bool) (found bool) {
	request := pending(host.ClientCSRs)
	if request == nil || host.Machine == nil {
		return false
	}
	for _, address := range host.Machine.Status.Addresses {
		if address.Type != corev1.NodeInternalDNS {
			continue
		}
		if address.Address == request.Node {
			return false
		}
		found = found || alike(address.Address, request.Node)
	}
	return found
}

func listedWithDot(host state.Host) bool {
	return listedOnlyAs(host, func(listed, asked string) bool { return listed == asked+"." })
}

func listedInOtherCase(host state.Host) bool { return listedOnlyAs(host, strings.EqualFold) }

func nameAtLimit(host state.Host) bool {
	const limit = 63 // The kernel allows 64, and the last may have been a dot.
	return listedOnlyAs(host, func(_, asked string) bool { return len(asked) == limit || len(asked) == limit+1 })
}

func listedInOtherDomain(host state.Host) bool {
	return listedOnlyAs(host, func(listed, asked string) bool {
		return firstLabel(listed) == firstLabel(asked) && state.Canonical(listed) != state.Canonical(asked)
	})
}

func firstLabel(name string) string {
	label, _, _ := strings.Cut(state.Canonical(name), ".")
	return label
}

// unlistedSANs returns what a pending serving request asks for beyond its Machine's addresses, and whether there is such a request.
func unlistedSANs(host state.Host) ([]string, bool) {
	request := pending(host.ServingCSRs)
	if request == nil || host.Machine == nil || host.Node == nil {
		return nil, false
	}
	return state.Missing(request.SANs, state.Addresses(host.Machine.Status.Addresses)), true
}

func lacksPublicName(host state.Host) bool {
	missing, _ := unlistedSANs(host)
	return len(missing) > 0 && len(state.Missing(missing, state.Addresses(host.Node.Status.Addresses, corev1.NodeExternalDNS))) == 0
}

func lacksPublicAddress(host state.Host) bool {
	missing, _ := unlistedSANs(host)
	if len(missing) == 0 {
		return false
	}
	// vSphere lists a private address as an ExternalIP too.
	addresses := host.Node.Status.Addresses
	external := state.Addresses(addresses, corev1.NodeExternalIP, corev1.NodeExternalDNS)
	public := state.Missing(external, state.Addresses(addresses, corev1.NodeInternalIP))
	return len(state.Missing(missing, public)) == 0
}

func lacksPrivateAddress(host state.Host) bool {
	missing, _ := unlistedSANs(host)
	return len(missing) > 0 && len(state.Missing(missing, state.Addresses(host.Node.Status.Addresses, corev1.NodeInternalIP))) == 0
}

func nowGrantable(host state.Host) bool {
	missing, ok := unlistedSANs(host)
	return ok && len(missing) == 0 && state.NodeRef(host.Machine) == host.Node.Name
}

// uninitialised is false for a Node that has taken the name of one which the cloud controller deleted, and that it has found.
func uninitialised(host state.Host) bool {
	return host.Node == nil || facts.HasTaint(host.Node, "node.cloudprovider.kubernetes.io/uninitialized")
}

// namedUnlikeInstance is for AWS, whose cloud controller looks a Node without a provider ID up by its private DNS name.
func namedUnlikeInstance(host state.Host) bool {
	node := cmp.Or(host.Node, host.DeletedNode)
	if node == nil || host.Machine == nil || node.Spec.ProviderID != "" || strings.Contains(node.Name, ".") {
		return false
	}
	id := host.Machine.Spec.ProviderID
	return id != nil && strings.HasPrefix(*id, "aws://")
}

func beingDrained(host state.Host) bool { return host.Node != nil && host.Node.Spec.Unschedulable }

func lacksDesiredConfig(host state.Host) bool {
	return host.Node != nil && host.Node.Annotations[state.DesiredConfig] == ""
}

func networkNotReady(host state.Host) bool {
	return host.Node != nil && slices.ContainsFunc(host.Node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && strings.Contains(c.Message, "NetworkPluginNotReady")
	})
}

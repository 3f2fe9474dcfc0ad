package baremetal

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/platforms/internal/instance"
)

// members is what the cluster is made of, and so what must never be taken for a spare.
type members struct {
	nodes []corev1.Node
	hosts []bareMetalHost
}

func (a *adapter) listMembers(ctx context.Context) (members, error) {
	nodes, err := a.cluster.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return members{}, fmt.Errorf("listing Nodes: %w", err)
	}
	hosts, err := a.listBareMetalHosts(ctx)
	return members{nodes: nodes.Items, hosts: hosts}, err
}

// withoutWorker leaves out the Node that a spare became by joining.
func (m members) withoutWorker(name string) members {
	m.nodes = slices.DeleteFunc(slices.Clone(m.nodes), func(node corev1.Node) bool {
		_, master := node.Labels["node-role.kubernetes.io/master"]
		_, controlPlane := node.Labels["node-role.kubernetes.io/control-plane"]
		return strings.EqualFold(shortName(node.Name), shortName(name)) && !master && !controlPlane
	})
	return m
}

// claim says which member the host is, or nothing if it is none.
func (m members) claim(h host) string {
	for _, node := range m.nodes {
		if what := overlap(h, nodeIdentity(node)); what != "" {
			return fmt.Sprintf("its %s is that of Node %s", what, node.Name)
		}
	}
	for _, other := range m.hosts {
		if what := overlap(h, other.identity()); what != "" && other.inUse() {
			return fmt.Sprintf("its %s is that of BareMetalHost %s, which is in use", what, other.Name)
		}
	}
	return ""
}

// claimSystem catches a spare's entry that has a member's BMC address, by the UUID that the BMC reports.
func (m members) claimSystem(systemUUID string) string {
	id, err := uuid.Parse(systemUUID)
	if err != nil || id == uuid.Nil {
		return ""
	}
	// Firmware and kernel disagree on the byte order of the first three groups.
	swapped := id
	slices.Reverse(swapped[0:4])
	slices.Reverse(swapped[4:6])
	slices.Reverse(swapped[6:8])
	for _, node := range m.nodes {
		if theirs, _ := uuid.Parse(node.Status.NodeInfo.SystemUUID); theirs == id || theirs == swapped {
			return "its BMC manages Node " + node.Name
		}
	}
	return ""
}

// overlap names what two hosts have in common, if anything.
func overlap(a, b host) string {
	switch {
	case a.answersTo(b.name) || a.answersTo(b.nodeName):
		return "name"
	case intersect(a.ips, b.ips):
		return "address"
	case intersect(a.macs, b.macs):
		return "MAC address"
	case a.bmc.sameSystem(b.bmc):
		return "BMC"
	default:
		return ""
	}
}

func intersect[T comparable](a, b []T) bool {
	var unset T
	return slices.ContainsFunc(a, func(v T) bool { return v != unset && slices.Contains(b, v) })
}

func nodeIdentity(node corev1.Node) host {
	h := host{name: node.Name}
	for _, address := range node.Status.Addresses {
		h.ips = instance.AddIP(h.ips, address.Address)
		if address.Type == corev1.NodeHostName {
			h.nodeName = address.Address
		}
	}
	// A Node has no field for a MAC address, but OVN-Kubernetes records that of the host's uplink.
	var gateways map[string]struct {
		MAC string `json:"mac-address"`
	}
	if json.Unmarshal([]byte(node.Annotations["k8s.ovn.org/l3-gateway-config"]), &gateways) == nil {
		for _, gateway := range gateways {
			h.macs = append(h.macs, strings.ToLower(gateway.MAC))
		}
	}
	return h
}

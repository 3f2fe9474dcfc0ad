package attempt

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/state"
)

// route is an address at which a Service should answer.
type route struct {
	// kind says which sort of address it is, without names.
	kind string
	url  string
}

// reachesAll holds if every attempt of one kind of pod, on every route, was answered.
func reachesAll(from string, routes []route) func(state.Host) check.Verdict {
	return func(host state.Host) check.Verdict {
		seen := host.Seen.ServiceNetwork
		if seen == nil || seen.Unavailable != "" {
			return check.NoFinding(seen)
		}
		v := check.Met()
		for _, each := range routes {
			made := slices.DeleteFunc(slices.Clone(seen.Value), func(a state.Attempt) bool { return a.URL != each.url })
			if len(made) == 0 {
				return check.Unmet(check.Unknown, "the probe made no attempt", each.url)
			}
			if !slices.ContainsFunc(made, func(a state.Attempt) bool { return a.Reach != state.Answered }) {
				continue
			}
			if v.Met() {
				v = check.Unmet(check.Terminal, fmt.Sprintf("%s cannot reach %s", from, each.kind))
			}
			v.Details = append(v.Details, fmt.Sprintf("%s to %s, %s: %s", from, each.kind, each.url, check.Tally(made)))
		}
		return v
	}
}

// routesFrom lists what a node's pods should reach. The NodePort is the one on that node's own
// address, which no firewall between nodes can be blamed for.
func routesFrom(node *corev1.Node, apiURLs []string, service *corev1.Service) []route {
	var routes []route
	for _, url := range apiURLs {
		routes = append(routes, route{kind: apiService, url: url})
	}
	if service == nil {
		return routes
	}
	add := func(kind, ip string, port int32) {
		routes = append(routes, route{kind: kind, url: "http://" + net.JoinHostPort(ip, strconv.Itoa(int(port))) + "/"})
	}
	port := service.Spec.Ports[0]
	add("a pod-backed Service", service.Spec.ClusterIP, port.Port)
	for _, ip := range state.Addresses(node.Status.Addresses, corev1.NodeInternalIP) {
		// A network plugin need not open the port on a node's further addresses.
		if address, err := netip.ParseAddr(ip); err == nil && address.Is6() == strings.Contains(service.Spec.ClusterIP, ":") {
			add("a NodePort", ip, port.NodePort)
			break
		}
	}
	return routes
}

package attempt

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// The kinds of route, as a failure names them.
const (
	apiService     = "the kubernetes Service"
	podService     = "a pod-backed Service"
	fullSizeToPods = podService + " with full-size packets, though small ones pass"
	nodePort       = "a NodePort"
)

// route is a request that a Service should answer.
type route struct {
	// kind says which sort of request it is, without names.
	kind string
	probe.Request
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
			made := slices.DeleteFunc(slices.Clone(seen.Value), func(a probed.Attempt) bool { return a.URL != each.URL || a.Way != each.Way })
			if len(made) == 0 {
				return check.Unmet(check.Unknown, "the probe made no attempt", each.URL)
			}
			if !slices.ContainsFunc(made, func(a probed.Attempt) bool { return a.Reach != probed.Answered }) {
				continue
			}
			if v.Met() {
				v = check.Unmet(check.Terminal, fmt.Sprintf("%s cannot reach %s", from, each.kind))
			}
			kind, _, _ := strings.Cut(each.kind, ",")
			v.Details = append(v.Details, fmt.Sprintf("%s to %s, %s: %s", from, kind, each.URL, probed.Tally(made)))
		}
		return v
	}
}

// routesFrom lists what a node's pods should reach, in every address family. The NodePort is the one on that node's
// own address, which no firewall between nodes can be blamed for. The full-size routes are last,
// so that a failure is named after them only if all small requests pass.
func routesFrom(node *corev1.Node, apiURLs []string, service *corev1.Service) []route {
	var routes, fullSize []route
	for _, request := range probe.Small(apiURLs...) {
		routes = append(routes, route{apiService, request})
	}
	if service == nil {
		return routes
	}
	urlOf := func(ip string, port int32) string {
		return "http://" + net.JoinHostPort(ip, strconv.Itoa(int(port))) + "/"
	}
	port, own := service.Spec.Ports[0], state.Addresses(node.Status.Addresses, corev1.NodeInternalIP)
	for _, clusterIP := range service.Spec.ClusterIPs {
		url := urlOf(clusterIP, port.Port)
		routes = append(routes, route{podService, probe.Request{URL: url}})
		fullSize = append(fullSize, route{fullSizeToPods, probe.Request{URL: url, Way: probed.FullSize}})
		// A network plugin need not open the port on a node's further addresses.
		if i := slices.IndexFunc(own, func(ip string) bool { return strings.Contains(ip, ":") == strings.Contains(clusterIP, ":") }); i >= 0 {
			routes = append(routes, route{nodePort, probe.Request{URL: urlOf(own[i], port.NodePort)}})
		}
	}
	return append(routes, fullSize...)
}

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

// destination is the sort of thing that a route leads to.
type destination struct {
	// code ends a fault's code. A fault's sentence ends with name and caveat.
	code, name, caveat string
}

var (
	apiService     = destination{code: "api-service", name: "the kubernetes Service"}
	podService     = destination{code: "pod-service", name: "a pod-backed Service"}
	nodePort       = destination{code: "node-port", name: "a NodePort"}
	fullSizeToPods = destination{
		code: "pod-service-at-full-size", name: "a pod-backed Service with full-size packets", caveat: ", though small ones pass",
	}
)

// origin is a kind of pod that makes requests.
type origin struct{ code, name string }

var (
	hostNetworkPod = origin{code: "host", name: "a host-network pod"}
	ordinaryPod    = origin{code: "pod", name: "an ordinary pod"}
)

func (o origin) cannotReach(to destination) check.Fault {
	return check.NewFault(o.code+"-cannot-reach-"+to.code, o.name+" cannot reach "+to.name+to.caveat)
}

// missesAPIService reports whether a code is that of a failed request to the kubernetes Service, from either kind of pod.
func missesAPIService(code string) bool {
	return code == hostNetworkPod.cannotReach(apiService).Code || code == ordinaryPod.cannotReach(apiService).Code
}

// route is a request that a Service should answer.
type route struct {
	to destination
	probe.Request
}

// reachesAll holds if every attempt of one kind of pod, on every route, was answered.
func reachesAll(from origin, routes []route) func(state.Host) check.Verdict {
	return func(host state.Host) check.Verdict {
		seen := host.Seen.ServiceNetwork
		if seen == nil || seen.Unavailable != "" {
			return check.NoFinding(seen)
		}
		v := check.Met()
		for _, each := range routes {
			made := slices.DeleteFunc(slices.Clone(seen.Value), func(a probed.Attempt) bool {
				return a.URL != each.URL || a.Way != each.Way
			})
			if len(made) == 0 {
				return check.NoAttempt.Unmet(check.Unknown, each.URL)
			}
			if !slices.ContainsFunc(made, func(a probed.Attempt) bool { return a.Reach != probed.Answered }) {
				continue
			}
			if v.Met() {
				v = from.cannotReach(each.to).Unmet(check.Terminal)
			}
			v.Details = append(v.Details, fmt.Sprintf("%s to %s, %s: %s", from.name, each.to.name, each.URL, probed.Tally(made)))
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
	port := service.Spec.Ports[0]
	own := state.Addresses(node.Status.Addresses, corev1.NodeInternalIP)
	for _, clusterIP := range service.Spec.ClusterIPs {
		url := urlOf(clusterIP, port.Port)
		routes = append(routes, route{podService, probe.Request{URL: url}})
		fullSize = append(fullSize, route{fullSizeToPods, probe.Request{URL: url, Way: probed.FullSize}})
		// A network plugin need not open the port on a node's further addresses.
		sameFamily := func(ip string) bool { return strings.Contains(ip, ":") == strings.Contains(clusterIP, ":") }
		if i := slices.IndexFunc(own, sameFamily); i >= 0 {
			routes = append(routes, route{nodePort, probe.Request{URL: urlOf(own[i], port.NodePort)}})
		}
	}
	return append(routes, fullSize...)
}

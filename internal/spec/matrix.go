package spec

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/premise"
	"github.com/nodelife/nodelife/internal/probe"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// The first kind of pod and the first kind of Service, as a failure names them.
const (
	fromHost   = "a host-network pod"
	apiService = "the kubernetes Service"
)

// ProbeServices requests the kubernetes Service, a pod-backed Service and its NodePort from a
// host-network and an ordinary pod on each node. Without a [PodServer] it has only the first to ask.
func (e *Env) ProbeServices(ctx context.Context, nodes ...*corev1.Node) (Sweep, error) {
	prober, apiURLs, err := e.prober(ctx)
	e.must("prepare the probes", err)
	template, err := pods.ServerTemplate(ctx, e.site.Cluster)
	e.must("find a server to run", err)
	var server *pods.Server
	var service *corev1.Service
	if template == nil {
		e.site.NoteUnchecked(stage.ServiceNetwork, "whether pods reach a pod-backed Service and a NodePort", "the cluster's network diagnostics are off")
	} else {
		server, err = e.serve(ctx, prober.Space, template, nodes)
		if server != nil {
			defer server.Remove(ctx)
		}
		e.must("start a pod-backed Service", err)
		service = server.Service
	}

	vantages := []struct {
		name string
		pod  probe.Vantage
	}{{fromHost, prober.Space.OnHostNetwork}, {"an ordinary pod", prober.Space.OnPodNetwork}}
	// A quarter of the stage's budget, so that the attempts which count still fit in it.
	patience := min(e.site.Budgets[stage.ServiceNetwork]/4, time.Minute)
	tables, probed, errs := make([]string, len(vantages)), make([]int, len(vantages)), make([]error, len(vantages))
	var sweeps sync.WaitGroup
	for i, from := range vantages {
		sweeps.Go(func() {
			sweep, err := e.fromEach(ctx, nodes, func(node *corev1.Node) (judge.Check, wait.Probe) {
				routes := routesFrom(node, apiURLs, service)
				var urls []string
				for _, route := range routes {
					urls = append(urls, route.URL)
				}
				return judge.Check{Stage: stage.ServiceNetwork, Judge: judge.Routes(from.name, routes)}, prober.Reach(state.Existing(node), from.pod, patience, urls)
			})
			tables[i], probed[i], errs[i] = "from "+from.name+":\n"+sweep.Table, sweep.Probed, err
		})
	}
	sweeps.Wait()
	for i, err := range errs {
		if server != nil { // This cannot wait for the scenario's end, by when the server has been removed.
			errs[i] = e.review(ctx, err, e.serverDisturbed(server))
		}
	}
	return Sweep{URLs: apiURLs, Probed: slices.Min(probed), Table: strings.Join(tables, "\n")}, e.claim(wait.Merge(errs))
}

// serverDisturbed is the rule for the requests that depend on the scenario's own server.
func (e *Env) serverDisturbed(server *pods.Server) rule {
	return func(ctx context.Context, f failed) (*premise.Act, error) {
		const what = "somebody else disturbed the scenario's server"
		if f.cause == fromHost+" cannot reach "+apiService {
			return nil, nil
		}
		if backend := e.site.Timeline.Find(state.Named(server.Node())); backend.Node == nil || backend.OnItsWayOut() {
			return premise.Actf(what, "its node %s is being removed", backend.Name), nil
		}
		detail, err := server.Disturbance(ctx)
		// Of all that, only a NetworkPolicy can keep an ordinary pod from the kubernetes Service.
		if detail == "" || (strings.HasSuffix(f.cause, apiService) && !strings.HasPrefix(detail, "NetworkPolicy")) {
			return nil, err
		}
		return &premise.Act{What: what, Detail: detail}, nil
	}
}

func (e *Env) serve(ctx context.Context, space *pods.Space, template *corev1.PodSpec, probed []*corev1.Node) (*pods.Server, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, e.site.Budgets[stage.Workload], fmt.Errorf("it was not ready after %s", e.site.Budgets[stage.Workload]))
	defer cancel()
	for candidates := e.LinuxNodes(); ; {
		backend := backendFor(candidates, probed)
		if backend == nil {
			return nil, errors.New("no node is Ready and takes pods")
		}
		server, err := space.Serve(ctx, template, backend.Name)
		if !errors.Is(err, pods.ErrRejected) {
			e.Observe("the Service's one pod is on %s: if all other nodes fail to reach it, look there", backend.Name)
			return server, err
		}
		server.Remove(ctx)
		candidates = slices.DeleteFunc(candidates, func(node *corev1.Node) bool { return node == backend })
	}
}

// backendFor picks the Ready node to serve from: one that is not probed if it can, so that
// requests cross between nodes, and a worker rather than the control plane.
func backendFor(all, probed []*corev1.Node) (best *corev1.Node) {
	bestRank := 0
	for _, node := range all {
		rank := 1
		if !slices.ContainsFunc(probed, func(other *corev1.Node) bool { return other.Name == node.Name }) {
			rank += 2
		}
		if state.IsWorker(node) {
			rank++
		}
		if state.IsReady(node) && rank >= bestRank {
			best, bestRank = node, rank
		}
	}
	return best
}

// routesFrom lists what a node's pods should reach. The NodePort is the one on that node's own
// address, which no firewall between nodes can be blamed for.
func routesFrom(node *corev1.Node, apiURLs []string, service *corev1.Service) []judge.Route {
	var routes []judge.Route
	for _, url := range apiURLs {
		routes = append(routes, judge.Route{Kind: apiService, URL: url})
	}
	if service == nil {
		return routes
	}
	add := func(kind, ip string, port int32) {
		routes = append(routes, judge.Route{Kind: kind, URL: "http://" + net.JoinHostPort(ip, strconv.Itoa(int(port))) + "/"})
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

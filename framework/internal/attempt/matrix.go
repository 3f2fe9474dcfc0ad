package attempt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The first kind of pod and the first kind of Service, as a failure names them.
const (
	fromHost   = "a host-network pod"
	apiService = "the kubernetes Service"
)

// ProbeServices requests the kubernetes Service, a pod-backed Service and its NodePort from a
// host-network and an ordinary pod on each node. Without a server to run it has only the first to ask.
func (a *Attempt) ProbeServices(ctx context.Context, nodes ...*corev1.Node) (ProbeResult, error) {
	prober, apiURLs, err := a.prober(ctx)
	a.Must("prepare the probes", err)
	template, err := pods.ServerTemplate(ctx, a.Client.Cluster)
	a.Must("find a server to run", err)
	var server *pods.Server
	var service *corev1.Service
	if template == nil {
		a.Client.NoteUnchecked(stage.ServiceNetwork, "whether pods reach a pod-backed Service and a NodePort", "the cluster's network diagnostics are off")
	} else {
		server, err = a.serve(ctx, prober.Space, template, nodes)
		if server != nil {
			defer server.Remove(ctx)
		}
		a.Must("start a pod-backed Service", err)
		service = server.Service
	}

	vantages := []struct {
		name string
		pod  probe.Vantage
	}{{fromHost, prober.Space.OnHostNetwork}, {"an ordinary pod", prober.Space.OnPodNetwork}}
	// A quarter of the stage's timeout, so that the attempts which count still fit in it.
	warmUp := min(a.Client.Timeouts[stage.ServiceNetwork]/4, time.Minute)
	tables, probed, errs := make([]string, len(vantages)), make([]int, len(vantages)), make([]error, len(vantages))
	var probing sync.WaitGroup
	for i, from := range vantages {
		probing.Go(func() {
			result, err := a.fromEach(ctx, nodes, func(node *corev1.Node) (check.Check, wait.Probe) {
				routes := routesFrom(node, apiURLs, service)
				var urls []string
				for _, each := range routes {
					urls = append(urls, each.url)
				}
				return check.Check{Stage: stage.ServiceNetwork, Judge: reachesAll(from.name, routes)}, prober.Reach(state.Existing(node), from.pod, warmUp, urls)
			})
			tables[i], probed[i], errs[i] = "from "+from.name+":\n"+result.Table, result.Probed, err
		})
	}
	probing.Wait()
	for i, err := range errs {
		if server != nil { // This cannot wait for the scenario's end, by when the server has been removed.
			errs[i] = a.review(ctx, err, a.serverDisturbed(server))
		}
	}
	return ProbeResult{URLs: apiURLs, Probed: slices.Min(probed), Table: strings.Join(tables, "\n")}, wait.Merge(errs)
}

// serverDisturbed is the rule for the requests that depend on the scenario's own server.
func (a *Attempt) serverDisturbed(server *pods.Server) Rule {
	return func(ctx context.Context, f Failed) (*premise.Act, error) {
		const what = "somebody else disturbed the scenario's server"
		if f.Cause == fromHost+" cannot reach "+apiService {
			return nil, nil
		}
		if backend := a.Client.Timeline.Find(state.Named(server.Node())); backend.Node == nil || backend.OnItsWayOut() {
			return premise.Actf(what, "its node %s is being removed", backend.Name), nil
		}
		detail, err := server.Disturbance(ctx)
		// Of all that, only a NetworkPolicy can keep an ordinary pod from the kubernetes Service.
		if detail == "" || (strings.HasSuffix(f.Cause, apiService) && !strings.HasPrefix(detail, "NetworkPolicy")) {
			return nil, err
		}
		return &premise.Act{What: what, Detail: detail}, nil
	}
}

func (a *Attempt) serve(ctx context.Context, space *pods.Space, template *corev1.PodSpec, probed []*corev1.Node) (*pods.Server, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, a.Client.Timeouts[stage.Workload], fmt.Errorf("it was not ready after %s", a.Client.Timeouts[stage.Workload]))
	defer cancel()
	for candidates := a.LinuxNodes(); ; {
		backend := backendFor(candidates, probed)
		if backend == nil {
			return nil, errors.New("no node is Ready and takes pods")
		}
		server, err := space.Serve(ctx, template, backend.Name)
		if !errors.Is(err, pods.ErrRejected) {
			a.Observe("the Service's one pod is on %s: if all other nodes fail to reach it, look there", backend.Name)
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

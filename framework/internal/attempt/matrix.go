package attempt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// ProbeServices requests the kubernetes Service, a pod-backed Service and its NodePort from a host-network
// and an ordinary pod on each node, and then cluster DNS, also that of other nodes.
// Without a server to run it leaves out the two that need one.
func (a *Attempt) ProbeServices(ctx context.Context, nodes ...*corev1.Node) (ProbeResult, error) {
	m, err := a.newMatrix(ctx, nodes)
	a.Must("prepare the probes", err)
	if m.template == nil {
		a.Client.NoteUnchecked(stage.ServiceNetwork,
			"whether pods reach a pod-backed Service and a NodePort", "the cluster's network diagnostics are off")
	}
	services, backend, err := m.round(ctx, "")
	// A fault of the server's own node makes all the others fail. A server elsewhere shows whose fault it is.
	if allOthersFailed(err, nodes, backend) {
		if services, _, err = m.round(ctx, backend); err == nil {
			err = a.blameBackend(ctx, backend)
		}
	}
	if noServer, ok := errors.AsType[*Setup](err); ok {
		a.Stop(noServer)
	}
	if OutcomeOf(err) == result.Failed {
		return services, err
	}
	names, dnsErr := a.fromEach(ctx, nodes, func(node *corev1.Node) (check.Check, wait.Probe) {
		return check.DefinitionOf(stage.DNS).Check, m.prober.DNS(state.Existing(node), a.Client.WarmUp(stage.DNS), probe.ManyLookups)
	})
	services.Table += "\nby name, from an ordinary pod:\n" + names.Table
	if dnsErr == nil {
		var queries ProbeResult
		queries, dnsErr = a.queryOtherNodes(ctx, m.prober, nodes)
		services.Table += queries.Table
	}
	return services, wait.Merge([]error{err, dnsErr})
}

// matrix is the requests by address that one call of ProbeServices makes.
type matrix struct {
	*Attempt
	prober probe.Prober
	// template is nil if there is no server to run.
	template *corev1.PodSpec
	apiURLs  []string
	nodes    []*corev1.Node
}

func (a *Attempt) newMatrix(ctx context.Context, nodes []*corev1.Node) (matrix, error) {
	prober, apiURLs, err := a.prober(ctx)
	if err != nil {
		return matrix{}, err
	}
	template, err := pods.ServerTemplate(ctx, a.Client.Cluster)
	return matrix{a, prober, template, apiURLs, nodes}, err
}

// round starts a server on any node but the one to avoid, and makes every request. It returns the server's node.
// Its error is a [*Setup] if the server does not start.
func (m matrix) round(ctx context.Context, avoid string) (_ ProbeResult, backend string, err error) {
	var server *pods.Server
	var service *corev1.Service
	if m.template != nil {
		server, err = m.serve(ctx, avoid)
		if server != nil {
			defer server.Remove(ctx)
		}
		if err != nil {
			return ProbeResult{}, "", &Setup{"start a pod-backed Service", err}
		}
		service, backend = server.Service, server.Node()
	}

	vantages := []struct {
		origin
		pod probe.Vantage
	}{{hostNetworkPod, m.prober.Space.OnHostNetwork}, {ordinaryPod, m.prober.Space.OnPodNetwork}}
	tables := make([]string, len(vantages))
	probed := make([]int, len(vantages))
	errs := make([]error, len(vantages))
	var probing sync.WaitGroup
	for i, from := range vantages {
		probing.Go(func() {
			result, err := m.fromEach(ctx, m.nodes, func(node *corev1.Node) (check.Check, wait.Probe) {
				routes := routesFrom(node, m.apiURLs, service)
				var requests []probe.Request
				for _, each := range routes {
					requests = append(requests, each.Request)
				}
				return check.Check{Stage: stage.ServiceNetwork, Judge: reachesAll(from.origin, routes)},
					m.prober.Reach(state.Existing(node), from.pod, m.Client.WarmUp(stage.ServiceNetwork), requests)
			})
			tables[i] = "from " + from.name + ":\n" + result.Table
			probed[i] = result.Probed
			errs[i] = err
		})
	}
	probing.Wait()
	for i, err := range errs {
		if server != nil { // This cannot wait for the scenario's end, by when the server has been removed.
			errs[i] = m.review(ctx, err, m.serverDisturbed(server))
		}
	}
	return ProbeResult{URLs: m.apiURLs, Probed: slices.Min(probed), Table: strings.Join(tables, "\n")}, backend, wait.Merge(errs)
}

// allOthersFailed reports whether there are several nodes besides the server's, and each failed on a route to the server.
func allOthersFailed(err error, nodes []*corev1.Node, backend string) bool {
	failure, failed := errors.AsType[*wait.Failure](err)
	if !failed {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return node.Name == backend })
	return len(others) > 1 && !slices.ContainsFunc(others, func(node *corev1.Node) bool {
		return !slices.ContainsFunc(failure.Parts(), func(part *wait.Failure) bool {
			return part.Node == node.Name && !part.Inconclusive && !missesAPIService(part.Code)
		})
	})
}

// blameBackend is the failure of a node that reaches a server elsewhere, and whose own server nobody reached.
func (a *Attempt) blameBackend(ctx context.Context, backend string) error {
	unreachable := check.Check{Stage: stage.ServiceNetwork, Judge: func(state.Host) check.Verdict {
		return check.NewFault("pods-on-node-unreachable", "the other nodes cannot reach a pod on the node").
			Unmet(check.Terminal, "they all reach the same server on another node")
	}}
	_, err := a.Client.Quiet().Await(ctx, wait.Request{Target: state.Named(backend), Checks: []check.Check{unreachable}})
	return err
}

// serverDisturbed is the rule for the requests that depend on the scenario's own server.
func (a *Attempt) serverDisturbed(server *pods.Server) Rule {
	return func(ctx context.Context, f Failed) (*premise.Act, error) {
		what := check.NewFault("server-disturbed-by-others", "somebody else disturbed the scenario's server")
		if f.Code == hostNetworkPod.cannotReach(apiService).Code {
			return nil, nil
		}
		if backend := a.Client.Timeline.Find(state.Named(server.Node())); backend.Node == nil || facts.OnItsWayOut(backend) {
			return premise.Actf(what, "its node %s is being removed", backend.Name), nil
		}
		detail, byPolicy, err := server.Disturbance(ctx)
		// Of all that, only a NetworkPolicy can keep an ordinary pod from the kubernetes Service.
		if detail == "" || (missesAPIService(f.Code) && !byPolicy) {
			return nil, err
		}
		return &premise.Act{Fault: what, Detail: detail}, nil
	}
}

func (m matrix) serve(ctx context.Context, avoid string) (*pods.Server, error) {
	limit := m.Client.Timeouts[stage.Workload]
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it was not ready after %s", limit))
	defer cancel()
	for candidates := m.LinuxNodes(); ; {
		candidates = slices.DeleteFunc(candidates, func(node *corev1.Node) bool { return node.Name == avoid })
		backend := backendFor(candidates, m.nodes)
		if backend == nil {
			return nil, errors.New("no node is Ready and takes pods")
		}
		server, err := m.prober.Space.Serve(ctx, m.template, backend.Name)
		if !errors.Is(err, pods.ErrRejected) {
			m.Observe("the Service's one pod is on %s", backend.Name)
			return server, err
		}
		server.Remove(ctx)
		avoid = backend.Name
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
		if facts.IsWorker(node) {
			rank++
		}
		if state.IsReady(node) && rank >= bestRank {
			best, bestRank = node, rank
		}
	}
	return best
}

package probe

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// apiByName ends in a dot, so that an attempt is one lookup, and not one for each domain of the search list.
// OpenShift has no other cluster domain.
const apiByName = "https://kubernetes.default.svc.cluster.local./"

// How many lookups a look makes over each of UDP and TCP.
const (
	// FewLookups show that the path is there.
	FewLookups = 2
	// ManyLookups also show a stale backend.
	ManyLookups = attempts
	// lookupsInDoubt is the number of lookups after one has failed. A wait ends at the first good round, which must not come by luck.
	lookupsInDoubt = 48
)

// DNS has an ordinary pod on the node request the kubernetes Service by name. See [Prober.Reach] for warmUp.
func (p Prober) DNS(target state.Target, warmUp time.Duration, lookups int) wait.Probe {
	requests := []Request{{apiByName, probed.OverUDP}, {apiByName, probed.OverTCP}}
	next := lookups
	return onNode(p, target, field(func(o *state.Observations) **reached { return &o.DNS }), nil,
		func(ctx context.Context, node *corev1.Node, interim func(reached)) (reached, bool) {
			seen, good := p.request(ctx, p.Space.OnPodNetwork, node, warmUp, requests, next, interim)
			warmUp = 0
			if !good && lookups == FewLookups && p.judgeDNS(target, seen).Status == check.Unknown {
				// Another node's departure explains the lookups that failed, and those that were answered show the path.
				// A cluster that often removes nodes would otherwise keep every scenario waiting.
				if answered := withoutUnresolved(seen); p.judgeDNS(target, answered).Met() {
					return answered, true
				}
				return seen, false
			}
			if isPatchy(seen.Value) {
				next = lookupsInDoubt
			} else if good {
				next = lookups
			}
			return seen, good
		})
}

// queries is how many datagrams go to each name server. UDP may lose one.
const queries = 3

// Query has an ordinary pod on the node query name servers by their own addresses, of which one must answer.
// Servers is asked before each look, as pods come and go.
func (p Prober) Query(target state.Target, servers func(context.Context) ([]string, error)) wait.Probe {
	return onNode(p, target, field(func(o *state.Observations) **reached { return &o.DNS }), nil,
		func(ctx context.Context, node *corev1.Node, interim func(reached)) (reached, bool) {
			addresses, err := servers(ctx)
			if err != nil || len(addresses) == 0 {
				return observed[[]probed.Attempt](nil, err), false
			}
			var requests []Request
			for _, address := range addresses {
				requests = append(requests, Request{URL: "udp://" + address, Way: probed.Query})
			}
			seen, _ := p.request(ctx, p.Space.OnPodNetwork, node, 0, requests, queries, interim)
			return seen, slices.ContainsFunc(seen.Value, func(a probed.Attempt) bool { return a.Reach == probed.Answered })
		})
}

func (p Prober) judgeDNS(target state.Target, seen reached) (v check.Verdict) {
	p.Timeline.Read(func(c *state.Cluster) {
		host := c.Find(target)
		host.Seen = state.Observations{DNS: &seen}
		v = check.Judge(stage.DNS, host)
	})
	return v
}

func withoutUnresolved(seen reached) reached {
	seen.Value = slices.DeleteFunc(slices.Clone(seen.Value), func(a probed.Attempt) bool { return a.Reach == probed.Unresolved })
	return seen
}

// isPatchy reports whether attempts that were made in the same way ended differently.
func isPatchy(made []probed.Attempt) bool {
	return slices.ContainsFunc(made, func(a probed.Attempt) bool {
		return slices.ContainsFunc(made, func(b probed.Attempt) bool {
			return a.Way == b.Way && a.Reach == probed.Answered && b.Reach != probed.Answered
		})
	})
}

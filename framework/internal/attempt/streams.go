package attempt

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// ProbeStreams tries logs and exec on each of the nodes that is Ready, and returns how many gave a result.
func (a *Attempt) ProbeStreams(ctx context.Context, nodes []*corev1.Node) (count int, err error) {
	prober, err := a.Client.Prober(ctx)
	if err != nil {
		return 0, err
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !state.IsReady(node) })
	hosts, errs := make([]state.Host, len(nodes)), make([]error, len(nodes))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, node := range nodes {
		group.Go(func() error {
			target := state.Existing(node)
			hosts[i], errs[i] = a.Client.Quiet().Await(ctx, wait.Request{
				Target: target,
				Checks: []check.Check{{Stage: stage.ServingCSR, Judge: streamsWork}},
				Probes: []wait.Probe{prober.Streams(target)},
			})
			return nil
		})
	}
	_ = group.Wait() // Each node's error is kept apart.
	for _, host := range hosts {
		if why := streamsUntried(host); why != "" {
			a.Client.NoteUnchecked(stage.ServingCSR, "whether logs and exec work on "+host.Name, why)
		} else if host.Seen.Streams != nil && host.Seen.Streams.Unavailable == "" {
			count++
		}
	}
	return count, wait.Merge(errs)
}

// streamsWork judges the probe alone. The node's requests and addresses are an audit's business.
func streamsWork(host state.Host) check.Verdict {
	seen := host.Seen.Streams
	switch {
	case streamsUntried(host) != "":
		return check.Verdict{Status: check.NotApplicable}
	case seen == nil || seen.Permanent || seen.Unavailable != "":
		return check.NoFinding(seen)
	case seen.Value.Refusal != "":
		// The node has long had its certificate, so this gets only the grace.
		return check.StreamsFail.Unmet(check.Blocked, seen.Value.Refusal)
	}
	return check.Met()
}

// streamsUntried says why a node that is not the scenario's business cannot be tried, or returns "".
func streamsUntried(host state.Host) string {
	switch seen := host.Seen.Streams; {
	case host.Node == nil || facts.OnItsWayOut(host) || !state.IsReady(host.Node):
		return "the node has gone down or is being removed"
	case seen != nil && seen.Rejected:
		return seen.Unavailable
	}
	if csr := check.NewestServingCSR(host); csr != nil && !csr.Issued {
		return "its kubelet is waiting for a certificate"
	}
	return ""
}

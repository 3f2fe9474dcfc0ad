package probe

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// Streams reads a pod's log and runs a command in it, both of which go through the kubelet's serving certificate.
func (p Prober) Streams(target state.Target) wait.Probe {
	type seen = state.Observed[probed.Streams]
	noneOutstanding := func(host state.Host) bool {
		csr := check.NewestServingCSR(host)
		return csr == nil || csr.Issued
	}
	return onNode(p, target, field(func(o *state.Observations) **seen { return &o.Streams }), noneOutstanding,
		func(ctx context.Context, node *corev1.Node, interim func(seen)) (seen, bool) {
			pod := p.Space.OnHostNetwork("streams", node.Name, pods.Idle)
			defer p.Space.Remove(ctx, pod)
			if _, err := p.Space.Start(ctx, pod, neverRan(interim)); err != nil {
				return observed(probed.Streams{}, err), false
			}
			// The kubelet takes a moment to pick up a certificate, so one pod serves several tries.
			var last seen
			for range 15 {
				last = p.tryStreams(ctx, pod.Name)
				if last == (seen{}) {
					return last, true
				}
				interim(last)
				if cluster.Sleep(ctx, pause/2) != nil {
					break
				}
			}
			return last, false
		})
}

// kubeletFault matches the API server's words for its own connection to a kubelet. Any other
// error arose between us and the API server, where a proxy fails in much the same words.
var kubeletFault = regexp.MustCompile(`error dialing backend|Get "https://[^"]*/containerLogs/|\( ?pods/log |nodes, subresource`)

func (p Prober) tryStreams(ctx context.Context, pod string) state.Observed[probed.Streams] {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	output, err := p.Space.Log(ctx, pod)
	if err == nil && strings.Contains(output, pods.Greeting) {
		output, err = p.Space.Exec(ctx, pod, "echo", pods.Greeting)
	}
	switch {
	case err != nil && kubeletFault.MatchString(err.Error()):
		return observed(probed.Streams{Refusal: err.Error()}, nil)
	case err != nil:
		return observed(probed.Streams{}, fmt.Errorf("the request did not get to the API server%s: %w", p.Space.Cluster.Via(), err))
	case !strings.Contains(output, pods.Greeting):
		return observed(probed.Streams{Refusal: fmt.Sprintf("the pod's output came back as %q", output)}, nil)
	}
	return observed(probed.Streams{}, nil)
}

const unitScript = `command -v chroot >/dev/null || exit 127
enabled=$(chroot /host systemctl is-enabled kubelet.service)
active=$(chroot /host systemctl is-active kubelet.service)
echo "$enabled $active" >/dev/termination-log`

// KubeletService asks the host's systemd about kubelet.service.
func (p Prober) KubeletService(target state.Target) wait.Probe {
	type seen = state.Observed[probed.Unit]
	return onNode(p, target, field(func(o *state.Observations) **seen { return &o.KubeletService }), nil,
		func(ctx context.Context, node *corev1.Node, interim func(seen)) (seen, bool) {
			var unit probed.Unit
			output, err := p.Space.Run(ctx, p.Space.OnHost("unit", node.Name, unitScript), neverRan(interim))
			if err == nil {
				if _, scanErr := fmt.Sscan(output, &unit.Enabled, &unit.Active); scanErr != nil {
					err = fmt.Errorf("systemctl answered %q", output)
				}
			}
			return observed(unit, err), unit == probed.Unit{Enabled: "enabled", Active: "active"}
		})
}

// Workload has the scheduler place an ordinary pod on the node.
func (p Prober) Workload(target state.Target) wait.Probe {
	type seen = state.Observed[probed.Workload]
	return onNode(p, target, field(func(o *state.Observations) **seen { return &o.Workload }), nil,
		func(ctx context.Context, node *corev1.Node, interim func(seen)) (seen, bool) {
			for {
				last, err := p.placePod(ctx, node, interim)
				switch {
				case errors.Is(err, errNewTaint):
					continue // That pod says nothing about the node, and the next one tolerates the taint.
				case errors.Is(err, pods.ErrUnrunnable):
					return observed(last, err), false
				}
				if last.Running {
					p.Timeline.Update(func(c *state.Cluster) { c.Journal.Add(store.OfHost(journal.Proof, c.Find(target))) })
				}
				return observed(last, nil), last.Running
			}
		})
}

var errNewTaint = errors.New("the node has a taint that the pod does not tolerate")

// placePod follows one pod, which tolerates the taints that are no fault, until it runs or the node gets another of those.
func (p Prober) placePod(ctx context.Context, node *corev1.Node, interim func(state.Observed[probed.Workload])) (probed.Workload, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	tolerable := func(c *state.Cluster) []string { return actor.Tolerable(c.Find(state.Existing(node))) }
	var tolerated []string
	p.Timeline.Read(func(c *state.Cluster) { tolerated = tolerable(c) })
	go func() {
		if p.Timeline.Until(ctx, func(c *state.Cluster) bool {
			return len(state.Missing(tolerable(c), tolerated)) > 0
		}) == nil {
			stop(errNewTaint)
		}
	}()
	pod := p.Space.Ordinary("workload", node, tolerated, pods.Idle)
	defer p.Space.Remove(ctx, pod)
	var last probed.Workload
	_, err := p.Space.Start(ctx, pod, func(pod *corev1.Pod) {
		last = probed.Workload{
			Scheduled: pod.Spec.NodeName != "",
			Running:   pod.Status.Phase == corev1.PodRunning,
			Detail:    pods.Describe(pod),
		}
		interim(observed(last, nil))
	})
	if err != nil && ctx.Err() != nil {
		return last, context.Cause(ctx)
	}
	return last, err
}

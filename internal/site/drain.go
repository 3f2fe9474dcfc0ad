package site

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/drain"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/probe"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// Drain cordons a node that is in the ledger and moves its pods off.
func (s *Site) Drain(ctx context.Context, node *corev1.Node) error {
	if err := drain.Cordon(ctx, s.Cluster.Kube, node.Name); err != nil {
		return err
	}
	return s.awaitEvictions(ctx, node, func(ctx context.Context) ([]string, error) { return drain.Round(ctx, s.Cluster.Kube, node.Name) })
}

// OthersPods returns the pods on a node that are not the run's own, and that a drain would have to move.
func (s *Site) OthersPods(ctx context.Context, node string) ([]corev1.Pod, error) {
	pods, err := drain.Movable(ctx, s.Cluster.Kube, node)
	return slices.DeleteFunc(pods, s.OwnsPod), err
}

// EvictOthers moves other people's pods off a worker that the run added, within their budgets.
// Such a pod tolerates every taint, or came in the moment before the worker had its own.
func (s *Site) EvictOthers(ctx context.Context, scenario string, node *corev1.Node) error {
	found, err := s.OthersPods(ctx, node.Name)
	if len(found) == 0 {
		return err
	}
	return s.Act(ctx, scenario, "evicted other people's pods from "+node.Name, func() error {
		return s.awaitEvictions(ctx, node, func(ctx context.Context) ([]string, error) {
			pods, err := s.OthersPods(ctx, node.Name)
			// A pod that tolerates the taint may come straight back, and is not chased.
			return drain.Evict(ctx, s.Cluster.Kube, among(pods, found)), err
		})
	})
}

func among(pods, earlier []corev1.Pod) []corev1.Pod {
	uids := map[types.UID]bool{}
	for _, pod := range earlier {
		uids[pod.UID] = true
	}
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !uids[pod.UID] })
}

func (s *Site) awaitEvictions(ctx context.Context, node *corev1.Node, round func(context.Context) ([]string, error)) error {
	check, grace := s.MindingGrace(judge.Of(stage.Drain)[0], node.Name)
	_, err := s.Await(ctx, wait.Request{Target: state.Existing(node), Checks: []judge.Check{check}, Probes: []wait.Probe{probe.Evictions(round), grace}})
	return err
}

// MindingGrace stops a check's budget while somebody's pod on the node is ending within its grace
// period, which for a router is an hour. Only the pods of the first look count, so the wait stays bounded.
func (s *Site) MindingGrace(check judge.Check, node string) (judge.Check, wait.Probe) {
	// A kubelet takes a moment to report that it has killed a pod whose time is up.
	const reporting = 5 * time.Second
	var first []corev1.Pod
	var looked bool
	anyEnding := func(ctx context.Context) (bool, error) {
		pods, err := s.OthersPods(ctx, node)
		if err == nil && !looked {
			first, looked = slices.Clone(pods), true
		}
		return slices.ContainsFunc(among(pods, first), func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp != nil && s.Cluster.Now().Before(pod.DeletionTimestamp.Add(reporting))
		}), err
	}
	return probe.Polled(check.Stage, anyEnding, func(host state.Host, ending state.Observed[bool]) judge.Verdict {
		verdict := check.Judge(host)
		// No drain waits for the pods of a node that is not Ready.
		verdict.Patient = ending.Value && host.Node != nil && state.IsReady(host.Node)
		return verdict
	})
}

// AwaitDetached waits until a Node lists no attached volume. Volumes are detached only after their pods have gone.
func (s *Site) AwaitDetached(ctx context.Context, node string) error {
	limit := s.Budgets[stage.Drain]
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var attached []corev1.AttachedVolume
	err := s.Timeline.Until(limited, func(c *state.Cluster) bool {
		if attached = nil; c.Nodes[node] != nil {
			attached = c.Nodes[node].Status.VolumesAttached
		}
		return len(attached) == 0
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("somebody's volume stays attached to the node\n\n  %s still has %s after %s", node, attached[0].Name, limit)
	}
	return err
}

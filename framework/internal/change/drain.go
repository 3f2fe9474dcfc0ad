package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Drain cordons a node that is in the ledger and moves its pods off. It stops at a pod that would lose data or work.
func (c *Client) Drain(ctx context.Context, node *corev1.Node) error {
	if err := Cordon(ctx, c.Cluster.Kube, node.Name); err != nil {
		return err
	}
	movable := func(ctx context.Context) ([]corev1.Pod, error) { return MovablePods(ctx, c.Cluster.Kube, node.Name) }
	return c.awaitEvictions(ctx, node, movable)
}

// OthersPods returns the pods on a node that are not the run's own, and that a drain would have to move.
func (c *Client) OthersPods(ctx context.Context, node string) ([]corev1.Pod, error) {
	pods, err := MovablePods(ctx, c.Cluster.Kube, node)
	return slices.DeleteFunc(pods, c.OwnsPod), err
}

// EvictOthers moves other people's pods off a worker that the run has tainted or cordoned, within their disruption budgets.
// Such a pod tolerates every taint, names its node, or came in the moment before the worker had its taint.
func (c *Client) EvictOthers(ctx context.Context, scenario string, node *corev1.Node) error {
	list := func(ctx context.Context) ([]corev1.Pod, error) { return c.OthersPods(ctx, node.Name) }
	found, err := list(ctx)
	if len(found) == 0 {
		return err
	}
	return c.Act(ctx, scenario, "evicted other people's pods from "+node.Name, func() error { return c.evictOnce(ctx, node, found, list) })
}

// podLister returns the pods that are to leave a node, as they are now.
type podLister func(context.Context) ([]corev1.Pod, error)

// evictOnce evicts the pods that were found. A replacement pod that lands on the node again is left there.
func (c *Client) evictOnce(ctx context.Context, node *corev1.Node, found []corev1.Pod, list podLister) error {
	return c.awaitEvictions(ctx, node, func(ctx context.Context) ([]corev1.Pod, error) {
		pods, err := list(ctx)
		return among(pods, found), err
	})
}

func among(pods, earlier []corev1.Pod) []corev1.Pod {
	uids := map[types.UID]bool{}
	for _, pod := range earlier {
		uids[pod.UID] = true
	}
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !uids[pod.UID] })
}

// AwaitDetached waits until a Node lists no attached volume. Volumes are detached only after their pods have gone.
func (c *Client) AwaitDetached(ctx context.Context, node string) error {
	limit := c.Timeouts[stage.Drain]
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var attached []corev1.AttachedVolume
	err := c.Timeline.Until(limited, func(current *state.Cluster) bool {
		attached = nil
		if current.Nodes[node] != nil {
			attached = current.Nodes[node].Status.VolumesAttached
		}
		return len(attached) == 0
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("somebody's volume stays attached to the node\n\n  %s still has %s after %s", node, attached[0].Name, limit)
	}
	return err
}

// awaitEvictions evicts the listed pods, round by round, until none is left. It stops at a pod that would lose data or work.
// Every round checks for that, since a pod can arrive after the worker was chosen, and even after its cordon.
func (c *Client) awaitEvictions(ctx context.Context, node *corev1.Node, list podLister) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	round := func(ctx context.Context) ([]string, error) {
		pods, err := list(ctx)
		if err != nil {
			return nil, err
		}
		if err := c.refuseLoss(node.Name, pods); err != nil {
			stop(err)
			return nil, err
		}
		return Evict(ctx, c.Cluster.Kube, pods), nil
	}
	_, err := c.AwaitProbed(ctx, wait.Request{
		Target: state.Existing(node),
		Checks: []check.Check{check.WhilePodsEnd(check.DefinitionOf(stage.Drain).Check)},
		Probes: []wait.Probe{probe.Evictions(round)},
	})
	if refusal, refused := errors.AsType[*lossError](context.Cause(ctx)); refused {
		return refusal
	}
	return err
}

// podsEnding returns a test for whether somebody's pod on a host is ending within its grace period. Only the pods of the first look count.
func (c *Client) podsEnding(target state.Target) func(context.Context) (bool, error) {
	// A kubelet takes a moment to report that it has killed a pod whose time is up.
	const reporting = 5 * time.Second
	var first []corev1.Pod
	var looked bool
	return func(ctx context.Context) (bool, error) {
		node := c.Timeline.Find(target).Node
		if node == nil {
			return false, nil
		}
		pods, err := c.OthersPods(ctx, node.Name)
		if err == nil && !looked {
			first, looked = slices.Clone(pods), true
		}
		return slices.ContainsFunc(among(pods, first), func(pod corev1.Pod) bool {
			return pod.DeletionTimestamp != nil && c.Cluster.Now().Before(pod.DeletionTimestamp.Add(reporting))
		}), err
	}
}

// Package probe finds out what the API's objects do not say about a host, for the stages to judge.
package probe

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/timeline"
	"github.com/nodelife/nodelife/internal/wait"
)

// pause separates two looks at something that cannot be watched.
const pause = 2 * time.Second

// Prober makes the probes that run pods.
type Prober struct {
	Timeline *timeline.Timeline
	Space    *pods.Space
}

// slot picks one observation out of the set.
type slot[T any] func(*state.Observations) **state.Observed[T]

func (s slot[T]) put(seen state.Observed[T]) func(*state.Observations) {
	return func(all *state.Observations) { *s(all) = &seen }
}

func blind[T any](why string) state.Observed[T] { return state.Observed[T]{Blind: why} }

func observed[T any](value T, err error) state.Observed[T] {
	if err != nil {
		return state.Observed[T]{Blind: err.Error(), Futile: errors.Is(err, pods.ErrUnrunnable)}
	}
	return state.Observed[T]{Value: value}
}

// look makes one observation of a node, calling interim with what it has so far. It reports
// whether the finding is the good one, after which there is no need to look again.
type look[T any] func(ctx context.Context, node *corev1.Node, interim func(state.Observed[T])) (seen state.Observed[T], good bool)

// onNode looks at a host whenever it has a Ready Node that also satisfies when. A finding is
// about one boot of one Node, and is dropped when either changes.
func onNode[T any](p Prober, target state.Target, into slot[T], when func(state.Host) bool, look look[T]) wait.Probe {
	blank := into.put(blind[T]("the pod never ran: the node is not ready for it"))
	return wait.Probe{Blank: blank, Run: func(ctx context.Context, report wait.Report) {
		for ctx.Err() == nil {
			var node *corev1.Node
			if p.Timeline.Until(ctx, func(c *state.Cluster) bool {
				host := c.Find(target)
				node = host.Node
				return node != nil && state.IsReady(node) && (when == nil || when(host))
			}) != nil {
				return
			}
			thisBoot, over := context.WithCancel(ctx)
			go func() {
				defer over()
				_ = p.Timeline.Until(thisBoot, func(c *state.Cluster) bool { // It fails only by being over.
					now := c.Nodes[node.Name]
					return now == nil || now.UID != node.UID || now.Status.NodeInfo.BootID != node.Status.NodeInfo.BootID
				})
			}()
			lookUntilGood(thisBoot, node, look, func(seen state.Observed[T]) { report(into.put(seen)) })
			<-thisBoot.Done()
			report(blank)
		}
	}}
}

func lookUntilGood[T any](ctx context.Context, node *corev1.Node, look look[T], store func(state.Observed[T])) {
	interim := store
	for {
		seen, good := look(ctx, node, interim)
		if ctx.Err() != nil {
			return
		}
		if store(seen); good || cluster.Sleep(ctx, pause) != nil {
			return
		}
		// The last whole finding stands until the next, or a hopeless stage would never stay so.
		interim = func(state.Observed[T]) {}
	}
}

// neverRan turns a pod's progress into the reason why there is no finding yet.
func neverRan[T any](interim func(state.Observed[T])) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		if pod.Status.Phase == corev1.PodPending {
			interim(blind[T]("the pod never ran: " + pods.Describe(pod)))
		} else {
			interim(blind[T]("the pod has not finished: " + pods.Describe(pod)))
		}
	}
}

// poll asks something outside the cluster again and again.
func poll[T any](into slot[T], ask func(context.Context) (T, error)) wait.Probe {
	return wait.Probe{Blank: into.put(blind[T]("not asked yet")), Run: func(ctx context.Context, report wait.Report) {
		for {
			if seen := observed(ask(ctx)); ctx.Err() == nil {
				report(into.put(seen))
			}
			if cluster.Sleep(ctx, pause) != nil {
				return
			}
		}
	}}
}

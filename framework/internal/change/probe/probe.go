// Package probe finds out what the API's objects do not say about a host, for the stages to judge.
package probe

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/state"
)

// pause separates two looks at something that cannot be watched.
const pause = 2 * time.Second

// Prober makes the probes that run pods.
type Prober struct {
	Timeline *timeline.Timeline
	Space    *pods.Space
	// Overdue is how long a good result stays valid while the probe runs again to confirm it.
	Overdue time.Duration
}

// slot stores one probe's finding among a host's observations.
type slot[T any] func(*state.Observations, state.Observed[T])

// field is the slot of a built-in probe.
func field[T any](pick func(*state.Observations) **state.Observed[T]) slot[T] {
	return func(all *state.Observations, seen state.Observed[T]) { *pick(all) = &seen }
}

func (s slot[T]) put(seen state.Observed[T]) func(*state.Observations) {
	return func(all *state.Observations) { s(all, seen) }
}

func unavailable[T any](why string) state.Observed[T] { return state.Observed[T]{Unavailable: why} }

// notStarted is the finding of a probe whose pod has not begun to run.
func notStarted[T any](why string) state.Observed[T] {
	return state.Observed[T]{Unavailable: "the pod never ran: " + why, NotStarted: true}
}

func observed[T any](value T, err error) state.Observed[T] {
	if err != nil {
		return state.Observed[T]{
			Unavailable: err.Error(),
			Permanent:   errors.Is(err, pods.ErrUnrunnable),
			Rejected:    errors.Is(err, pods.ErrRejected),
		}
	}
	return state.Observed[T]{Value: value}
}

// look makes one observation of a node, calling interim with what it has so far. It reports
// whether the finding is the good one, after which it looks again only when the wait asks.
type look[T any] func(ctx context.Context, node *corev1.Node, interim func(state.Observed[T])) (seen state.Observed[T], good bool)

// onNode looks at a host whenever it has a Ready Node that also satisfies when. A finding is
// about one boot of one Node, and is dropped when either changes.
func onNode[T any](p Prober, target state.Target, into slot[T], when func(state.Host) bool, look look[T]) wait.Probe {
	blank := into.put(notStarted[T]("the node is not ready for it"))
	return wait.Probe{Blank: blank, Run: func(ctx context.Context, report wait.Report, pace *wait.Pace) {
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
			keepLooking(thisBoot, node, look, pace, p.Overdue, func(seen state.Observed[T]) { report(into.put(seen)) })
			report(blank)
		}
	}}
}

// keepLooking looks until ctx ends: soon after a bad finding, and when the wait asks after a good one.
func keepLooking[T any](
	ctx context.Context, node *corev1.Node, look look[T], pace *wait.Pace, overdue time.Duration, store func(state.Observed[T]),
) {
	interim, stop := store, func() {}
	for {
		var good bool
		pace.Look(func() {
			var seen state.Observed[T]
			seen, good = look(ctx, node, interim)
			stop()
			if ctx.Err() == nil {
				store(seen)
			}
		})
		switch {
		case good && pace.Next(ctx, nil):
			interim, stop = withheld(store, overdue)
		case !good && cluster.Sleep(ctx, pause) == nil:
			// From now on only finished results are stored. Progress reports would keep resetting the time for which the stage is blocked.
			interim = func(state.Observed[T]) {}
		default:
			return
		}
	}
}

// withheld delays a probe pod's progress reports. Every pod is Pending at first, and that must not count against a node
// that has already run a pod. Only a pod that is still Pending after the delay does.
func withheld[T any](store func(T), delay time.Duration) (interim func(T), stop func()) {
	var mu sync.Mutex
	var latest *T
	var released, stopped bool
	update := func(change func()) {
		mu.Lock()
		defer mu.Unlock()
		change()
		if released && !stopped && latest != nil {
			store(*latest)
		}
	}
	timer := time.AfterFunc(delay, func() { update(func() { released = true }) })
	interim = func(seen T) { update(func() { latest = &seen }) }
	return interim, func() { update(func() { stopped = true; timer.Stop() }) }
}

// neverRan turns a pod's progress into the reason why there is no finding yet.
func neverRan[T any](interim func(state.Observed[T])) func(*corev1.Pod) {
	return func(pod *corev1.Pod) {
		if pod.Status.Phase == corev1.PodPending {
			interim(notStarted[T](pods.Describe(pod)))
		} else {
			interim(unavailable[T]("the pod has not finished: " + pods.Describe(pod)))
		}
	}
}

// poll asks something outside the cluster again and again.
func poll[T any](into slot[T], ask func(context.Context) (T, error)) wait.Probe {
	blank := into.put(unavailable[T]("not asked yet"))
	return wait.Probe{Blank: blank, Run: func(ctx context.Context, report wait.Report, pace *wait.Pace) {
		for again := true; again; again = pace.Next(ctx, time.After(pause)) {
			pace.Look(func() {
				seen := observed(ask(ctx))
				if ctx.Err() == nil {
					report(into.put(seen))
				}
			})
		}
	}}
}

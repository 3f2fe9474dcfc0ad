package scenario

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Reboot has the host reboot itself in a moment. Wait for that with [check.NewBoot].
func (w *Worker) Reboot(ctx context.Context) {
	w.evictOthers(ctx)
	w.order(ctx, "order a reboot", pods.Reboot)
}

// RestartKubelet has the host restart kubelet.service in a moment.
func (w *Worker) RestartKubelet(ctx context.Context) {
	w.spareOthers(ctx) // A kubelet with a bug ends its containers.
	w.order(ctx, "order a kubelet restart", pods.RestartKubelet)
}

func (w *Worker) order(ctx context.Context, doing string, action pods.Action) {
	w.arm(ctx, doing, action == pods.Reboot, func(ctx context.Context, space *pods.Space, unit string) error {
		return pods.Act(ctx, space, w.Name(), unit, action)
	})
}

// RestartKubeletOnceNodeIsGone puts a unit on the host that restarts the kubelet when the Node has been deleted and its
// pods have been collected. The host acts by itself from then on, so the node comes back even if this process dies.
// Call [Worker.DeleteNode] next.
func (w *Worker) RestartKubeletOnceNodeIsGone(ctx context.Context) {
	w.evictOthers(ctx)
	w.arm(ctx, "arm a kubelet restart", false, func(ctx context.Context, space *pods.Space, unit string) error {
		w.armedAt = time.Now()
		return pods.ArmRestart(ctx, space, w.Name(), unit)
	})
}

func (w *Worker) arm(ctx context.Context, doing string, reboots bool, start func(context.Context, *pods.Space, string) error) {
	if reboots {
		w.env.askReboot(w.target, doing)
	} else {
		w.askRestart(doing)
	}
	arming := change.Arming{Node: w.Node(), Borrowed: w.borrowed(), Reboots: reboots, Start: start}
	w.env.Must(doing, w.env.client.Arm(ctx, w.env.scenario.ID, arming))
}

// ApproveRejoin approves the request by which a disposable worker that has a Node asks for a first client certificate again.
// It does nothing if none is pending.
func (w *Worker) ApproveRejoin(ctx context.Context) {
	const doing = "approve the worker's client CSR"
	found := w.Host()
	if found.Node == nil {
		w.env.Must(doing, fmt.Errorf("%s has no Node", found.Name))
	}
	if request := facts.RenewalPending(found); request != nil {
		w.actOnDisposable(ctx, doing, "approved "+request.Name, func() error {
			return w.env.client.ApproveRejoin(ctx, found.Node, request.Name)
		})
		w.env.Observe("approved %s for %s", request.Name, request.Node)
	}
}

// nodeMonitorGrace is the longest that a worker latency profile lets a silent kubelet count as Ready.
const nodeMonitorGrace = 5 * time.Minute

// StopKubelet stops a disposable worker's kubelet for good, and returns when the cluster calls the node unreachable.
// The worker's containers keep running.
func (w *Worker) StopKubelet(ctx context.Context) {
	const doing = "make the node unreachable"
	e, name, space := w.env, w.Node().Name, w.env.pods(ctx)
	w.evictOthers(ctx)
	w.askRestart(doing)
	w.actOnDisposable(ctx, doing, "stopped the kubelet on "+name, func() error {
		limited, cancel := context.WithTimeout(ctx, e.client.Timeouts[stage.Workload])
		defer cancel()
		pod, err := pods.StopKubelet(limited, space, name)
		e.removeAtEnd(space, pod)
		return err
	})
	e.until(ctx, nodeMonitorGrace+e.client.Timeouts[stage.Ready], doing, func(c *state.Cluster) bool {
		return c.Nodes[name] != nil && state.ReadyCondition(c.Nodes[name]).Status == corev1.ConditionUnknown
	})
}

// ref names a disposable worker's instance.
func (w *Worker) ref() platform.Ref {
	if w.byHand != nil {
		return platform.Ref{ID: w.byHand.Host.Plan.ID}
	}
	return change.RefOf(w.Machine())
}

package spec

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/host"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/preflight"
	"github.com/nodelife/nodelife/internal/state"
)

// BorrowWorker returns a healthy worker that the scenario may disturb in ways that it recovers
// from by itself: a disposable one where the Machine API can make it, else an existing one, drained.
func (e *Env) BorrowWorker(ctx context.Context) *corev1.Node {
	const doing = "get a healthy worker to disturb"
	if !borrowsExisting(ctx, e.site, e.ask) {
		return e.DisposableHost(ctx)
	}
	loan, err := preflight.Borrowable(ctx, e.site, e.ask.Node, e.scenario.DeletesNode)
	e.must(doing, err)
	worker := loan.Node
	e.Observe("borrowing %s: %s", worker.Name, loan.Why)
	e.must(doing, e.await(ctx, state.Existing(worker), 0, judge.Of(Healthy...)))
	entry, err := e.site.Borrow(ctx, e.scenario.ID, worker)
	e.must(doing, err)
	e.borrowed[worker.Name] = entry
	e.must("drain the borrowed worker", e.site.Drain(ctx, worker))
	e.pauseHealthChecks(ctx, worker)
	return worker
}

// borrows reports whether a node is an existing worker that the scenario may disturb.
func (e *Env) borrows(node string) bool {
	_, borrowed := e.borrowed[node]
	return borrowed
}

// DisposableHost returns a healthy worker that the scenario may leave broken or off.
// It has a Machine if the cluster has a MachineSet to clone, and is added by hand otherwise.
func (e *Env) DisposableHost(ctx context.Context) *corev1.Node {
	if !AddsByHand(ctx, e.site) {
		return e.DisposableWorker(ctx).Node
	}
	target := e.BootHost(ctx)
	e.must("get a healthy worker to disturb", e.await(ctx, target, 0, e.readyForUse()))
	worker := e.Nodes.Get(target)
	e.reserve(ctx, worker)
	return worker
}

// readyForUse is what must hold of a disposable worker before a scenario gets it. Its pool need be
// settled only for a scenario that depends on the pool: one cordoned node keeps a pool unsettled.
func (e *Env) readyForUse() []judge.Check {
	if e.scenario.needs(MachineConfig) {
		return append(judge.Of(Healthy...), poolSettled)
	}
	return judge.Of(Healthy...)
}

// reserve makes sure that what the scenario does to a disposable worker hits nobody else, and sets nothing off.
func (e *Env) reserve(ctx context.Context, worker *corev1.Node) {
	e.must("clear the disposable worker of other people's pods", e.site.EvictOthers(ctx, e.scenario.ID, worker))
	e.pauseHealthChecks(ctx, worker)
}

func (e *Env) pauseHealthChecks(ctx context.Context, worker *corev1.Node) {
	const doing = "pause the worker's health checks"
	if machine := e.site.Timeline.Find(state.Existing(worker)).Machine; machine != nil {
		e.must(doing, e.site.PauseHealthChecks(ctx, e.scenario.ID, machine))
		e.premises.unwatched = append(e.premises.unwatched, machine.Name)
	}
	e.must(doing, e.site.PauseNodeHealthChecks(ctx, e.scenario.ID, worker))
}

// made reports whether a node is one that the run added.
func (e *Env) made(node *corev1.Node) bool {
	return e.site.AddedBy(e.site.Ledger.Mark(), e.site.Timeline.Find(state.Existing(node)))
}

// disturb is the gate through which a scenario changes a node.
func (e *Env) disturb(ctx context.Context, node *corev1.Node, what string, act func() error) error {
	if !e.borrows(node.Name) && !e.made(node) {
		return fmt.Errorf("the scenario tried to disturb %s, which it did not borrow", node.Name)
	}
	return e.site.Act(ctx, e.scenario.ID, what, act)
}

// wreck is the gate for a change that could leave a node broken, which no existing worker may suffer.
func (e *Env) wreck(ctx context.Context, node *corev1.Node, what string, act func() error) error {
	if e.borrows(node.Name) {
		return fmt.Errorf("the scenario tried to put %s at risk, which is not disposable", node.Name)
	}
	return e.disturb(ctx, node, what, act)
}

// Host acts on a borrowed worker's operating system.
type Host struct {
	env  *Env
	node *corev1.Node
}

// Host returns the host behind a borrowed worker.
func (e *Env) Host(node *corev1.Node) Host { return Host{e, node} }

// RestartKubeletOnceForgotten arms a restart for when the Node is gone and its pods are collected.
// The host acts by itself from then on, so the node comes back even if this process dies.
func (h Host) RestartKubeletOnceForgotten(ctx context.Context) error {
	return h.env.claim(h.arm(ctx, "a kubelet restart", true, func(ctx context.Context, space *pods.Space, unit string) error {
		h.env.armed[h.node.Name] = time.Now()
		return host.ArmRestart(ctx, space, h.node.Name, unit)
	}))
}

// arm has start put a transient unit on the host. On an existing worker, cleanup stops one that has not fired.
func (h Host) arm(ctx context.Context, what string, kubeletOnly bool, start func(ctx context.Context, space *pods.Space, unit string) error) error {
	e := h.env
	space, err := e.site.Pods(ctx)
	if err != nil {
		return err
	}
	unit := e.site.Ledger.Name() + "-restart-" + rand.String(3)
	arm := func() error {
		ctx, cancel := context.WithTimeout(ctx, host.DeleteWithin)
		defer cancel()
		return start(ctx, space, unit)
	}
	if !e.borrows(h.node.Name) {
		return e.disturb(ctx, h.node, "armed "+what+" on "+h.node.Name, arm)
	}
	if !kubeletOnly {
		if err := e.site.StillDrained(ctx, h.node.Name); err != nil {
			return err
		}
	}
	if _, err := e.site.Ledger.Record(ctx, ledger.Entry{Scenario: e.scenario.ID, Restart: &ledger.Restart{
		Node: h.node.Name, UID: h.node.UID, Unit: unit, Namespace: space.Namespace, Image: space.Image,
		BootID: h.node.Status.NodeInfo.BootID, KubeletOnly: kubeletOnly,
	}}); err != nil {
		return err
	}
	return arm()
}

// EnsureNewDaemon checks that the machine-config daemon's pod is younger than the host's Node,
// since only a new daemon rebuilds the annotations. It replaces a survivor, and says so.
func (h Host) EnsureNewDaemon(ctx context.Context) {
	const doing = "check that the machine-config daemon was replaced"
	client := h.env.site.Cluster.Kube.CoreV1().Pods(cluster.MCONamespace)
	daemons, err := client.List(ctx, metav1.ListOptions{LabelSelector: "k8s-app=" + cluster.DaemonName, FieldSelector: "spec.nodeName=" + h.node.Name})
	h.env.must(doing, err)
	for _, daemon := range daemons.Items {
		if daemon.CreationTimestamp.Before(&h.node.CreationTimestamp) {
			h.env.Observe("repair: daemon pod %s outlived the Node, so the suite deleted it", daemon.Name)
			h.env.must(doing, h.env.disturb(ctx, h.node, "deleted pod "+daemon.Name, func() error {
				return cluster.DeleteExactly(ctx, &daemon, client.Delete)
			}))
			return
		}
	}
	h.env.Observe("the old machine-config daemon's pod was collected with the Node")
}

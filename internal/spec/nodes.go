package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/drain"
	"github.com/nodelife/nodelife/internal/host"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/probe"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/wait"
)

// Nodes waits on and changes Node objects.
type Nodes struct{ env *Env }

// Await waits until the stages have held together for the settling time.
func (n Nodes) Await(ctx context.Context, target node.Target, stages ...stage.Stage) error {
	return n.env.claim(n.env.await(ctx, target, n.env.settle, judge.Of(stages...)))
}

// Reach waits until the stages hold, however briefly. It is for a step on the way.
func (n Nodes) Reach(ctx context.Context, target node.Target, stages ...stage.Stage) error {
	return n.env.claim(n.env.await(ctx, target, 0, judge.Of(stages...)))
}

var poolSettled = judge.Check{Stage: stage.MachineConfig, Judge: judge.PoolAndOperator}

// AwaitPool waits until the target's pool has settled with it, and the machine-config operator is healthy.
func (n Nodes) AwaitPool(ctx context.Context, target node.Target) error {
	return n.env.claim(n.env.await(ctx, target, 0, []judge.Check{poolSettled}))
}

// Get returns the Node of a target that has reached stage.Registered.
func (n Nodes) Get(target node.Target) *corev1.Node {
	found := n.env.site.Timeline.Find(target)
	if found.Node == nil && found.Lost == nil {
		n.env.must("read the Node", fmt.Errorf("%s has none", found.Name))
	}
	return cmp.Or(found.Node, found.Lost)
}

// Delete deletes the Node object of a worker that the scenario borrowed.
func (n Nodes) Delete(ctx context.Context, old *corev1.Node) error {
	e := n.env
	if armedAt, ok := e.armed[old.Name]; ok {
		// Deleted after its restart had fired, the node would never come back.
		var cancel context.CancelFunc
		left := host.DeleteWithin - cluster.Elapsed(armedAt)
		ctx, cancel = context.WithTimeoutCause(ctx, left, errors.New("too long has passed since the restart was armed"))
		defer cancel()
	}
	e.premises.mayGo[string(old.UID)] = true
	if entry, borrowed := e.borrowed[old.Name]; borrowed {
		return e.claim(e.site.DeleteBorrowedNode(ctx, entry))
	}
	return e.claim(e.disturb(ctx, old, "deleted Node "+old.Name, func() error {
		return cluster.DeleteExactly(ctx, old, e.site.Cluster.Kube.CoreV1().Nodes().Delete)
	}))
}

// Uncordon lets a borrowed worker, which may have been drained, take pods again.
func (n Nodes) Uncordon(ctx context.Context, worker *corev1.Node) {
	if e := n.env; e.borrows(worker.Name) {
		e.must("uncordon the borrowed worker", e.disturb(ctx, worker, "uncordoned "+worker.Name, func() error {
			return drain.Uncordon(ctx, e.site.Cluster.Kube, worker.Name)
		}))
	}
}

func (n Nodes) patch(ctx context.Context, node *corev1.Node, patch string) error {
	_, err := n.env.site.Cluster.Kube.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	return err
}

// awaitPolled waits for one check and the probe that comes with it.
func (e *Env) awaitPolled(ctx context.Context, worker *corev1.Node, check judge.Check, probe wait.Probe) error {
	_, err := e.site.Await(ctx, wait.Request{Target: node.Existing(worker), Checks: []judge.Check{check}, Probes: []wait.Probe{probe}})
	return err
}

// pods returns the run's namespace.
func (e *Env) pods(ctx context.Context) *pods.Space {
	space, err := e.site.Pods(ctx)
	e.must("prepare a namespace for pods", err)
	return space
}

// await runs the probes that the checks' stages rest on, and waits.
func (e *Env) await(ctx context.Context, target node.Target, settle time.Duration, checks []judge.Check) error {
	request := wait.Request{Target: target, Settle: settle}
	for _, check := range checks {
		request.Checks = append(request.Checks, judge.AmongNeighbours(check))
	}
	has := func(stages ...stage.Stage) bool {
		return slices.ContainsFunc(checks, func(check judge.Check) bool { return slices.Contains(stages, check.Stage) })
	}
	if has(stage.Instance) {
		if ask := e.askProvider(ctx, target); ask != nil {
			request.Probes = append(request.Probes, probe.Instance(ask))
		}
	}
	if has(stage.ServingCSR, stage.KubeletService, stage.Workload, stage.ServiceNetwork) {
		prober, urls, err := e.prober(ctx)
		if err != nil {
			return err
		}
		for s, p := range map[stage.Stage]wait.Probe{
			stage.ServingCSR:     prober.Streams(target),
			stage.KubeletService: prober.KubeletService(target),
			stage.Workload:       prober.Workload(target),
			stage.ServiceNetwork: prober.ServiceNetwork(target, urls),
		} {
			if has(s) {
				request.Probes = append(request.Probes, p)
			}
		}
	}
	_, err := e.site.Await(ctx, request)
	return err
}

func (e *Env) prober(ctx context.Context) (probe.Prober, []string, error) {
	space, err := e.site.Pods(ctx)
	if err != nil {
		return probe.Prober{}, nil, err
	}
	urls, err := probe.APIServiceURLs(ctx, e.site.Cluster)
	return probe.Prober{Timeline: e.site.Timeline, Space: space, Overdue: e.site.Budgets[stage.Workload] / 2}, urls, err
}

// askProvider returns how to get the provider's view of a host, or nil if there is none.
func (e *Env) askProvider(ctx context.Context, target node.Target) func(context.Context) (platform.Instance, error) {
	found := e.site.Timeline.Find(target)
	if entry, ok := e.added[found.Name]; ok {
		inspector, ok := e.site.Adapter.(platform.Inspector)
		if !ok {
			return nil
		}
		return func(ctx context.Context) (platform.Instance, error) {
			return inspector.Instance(ctx, platform.Ref{ID: entry.Host.Plan.ID})
		}
	}
	if found.MachineName == "" {
		return nil
	}
	inspector, err := e.site.Provider(ctx)
	if err != nil {
		return nil
	}
	return func(ctx context.Context) (platform.Instance, error) {
		machine := e.site.Timeline.Find(target).Machine
		if machine == nil {
			return platform.Instance{}, errors.New("there is no Machine to ask about")
		}
		return inspector.Instance(ctx, site.RefOf(machine))
	}
}

package spec

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/csr"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/preflight"
	"github.com/nodelife/nodelife/internal/probe"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/undo"
	"github.com/nodelife/nodelife/internal/wait"
)

// planHost checks everything that adding a host by hand takes, and changes nothing.
func planHost(ctx context.Context, s *site.Site, mark string) (platform.Plan, error) {
	return planNamedHost(ctx, s, ledger.NameOf(mark)+"-"+rand.String(3), mark)
}

func planNamedHost(ctx context.Context, s *site.Site, name, mark string) (platform.Plan, error) {
	provisioner, ok := s.Adapter.(platform.Provisioner)
	if !ok {
		return platform.Plan{}, preflight.Skip("hosts cannot be added by hand on %s", s.Cluster.Platform())
	}
	plan, err := provisioner.PlanHost(ctx, name, mark)
	if err == nil {
		_, err = s.WorkerIgnition(ctx)
	}
	return plan, err
}

// BootHost starts a worker without the Machine API. For the rest of the scenario it approves
// that host's CSRs and no others, as the administrator of a UPI cluster must.
func (e *Env) BootHost(ctx context.Context) node.Target {
	plan, err := planHost(ctx, e.site, e.site.Ledger.Mark())
	e.must("start a host", err)
	return e.boot(ctx, plan)
}

// RebuildHost starts a host afresh under the name of one that BootHost started and Remove took out.
func (e *Env) RebuildHost(ctx context.Context, old *corev1.Node) node.Target {
	const doing = "rebuild the host"
	// Two entries for one name would each claim the other's Node and CSRs.
	e.must(doing, undo.One(ctx, e.site, e.added[old.Name]))
	plan, err := planNamedHost(ctx, e.site, old.Name, e.site.Ledger.Mark())
	e.must(doing, err)
	if plan.NodeName != old.Name {
		e.must(doing, fmt.Errorf("the next spare host is %s, not %s", plan.NodeName, old.Name))
	}
	return e.boot(ctx, plan)
}

// AwaitNewInstance waits until the cloud provider, if there is one, has taken a rebuilt host for what it is.
func (e *Env) AwaitNewInstance(ctx context.Context, target node.Target, old *corev1.Node) error {
	return e.claim(e.await(ctx, target, 0, []judge.Check{{Stage: stage.CloudProvider, Judge: judge.NewInstance(old)}}))
}

func (e *Env) boot(ctx context.Context, plan platform.Plan) node.Target {
	entry, err := e.site.Provision(ctx, e.scenario.ID, e.site.Adapter.(platform.Provisioner), plan)
	e.must("start a host", err)
	e.added[plan.NodeName] = entry
	e.inBackground(func() error {
		err := e.site.Approve(ctx, entry, func(request *state.CSR) { e.Observe("approved %s for %s", request.Name, request.Node) })
		if _, open := e.site.Ledger.Entry(entry.ID); !open {
			return nil // The requests are those of the host's successor.
		}
		return err
	})
	return state.Joining(plan.NodeName, entry.At)
}

// BootSpareHost starts a spare physical host the way this cluster takes one: through a
// MachineSet if it has one that works, and else as BootHost does.
func (e *Env) BootSpareHost(ctx context.Context) (node.Target, error) {
	if AddsByHand(ctx, e.site) {
		return e.BootHost(ctx), e.claim(nil)
	}
	return e.CloneMachineSet(ctx).ScaleUp(ctx)
}

// Name returns what a host is called.
func (e *Env) Name(target node.Target) string { return e.site.Timeline.Find(target).Name }

// AwaitApprovals waits until both of a joining host's CSRs are issued, and checks who approved
// them: OpenShift's approver if the host has a Machine, which is then the thing under test.
func (e *Env) AwaitApprovals(ctx context.Context, target node.Target) error {
	found, err := e.site.Quiet().Await(ctx, wait.Request{Target: target, Checks: []judge.Check{{Stage: stage.ServingCSR, Judge: judge.BothCSRsIssued}}})
	if err != nil {
		return e.claim(err)
	}
	seen := false
	for _, request := range append(found.ClientCSRs, judge.NewestServingCSR(found)) {
		if !request.Issued {
			continue
		}
		seen = seen || !request.Serving
		if request.Reason != csr.Reason {
			e.Observe("%s was approved with reason %s", request.Name, request.Reason)
		}
		if found.Machine != nil && request.Reason != state.AutomaticApproval {
			return e.claim(notAutomatic(request))
		}
	}
	if !seen {
		return e.claim(errors.New("the host's client CSR was never seen issued, so its approval was not tested"))
	}
	return e.claim(nil)
}

func notAutomatic(request *state.CSR) error {
	return fmt.Errorf("something other than OpenShift's approver approved a CSR, so automatic approval was not tested\n\n  %s has reason %s", request.Name, request.Reason)
}

// removeHost follows the documented order: drain, destroy, delete the Node.
func (e *Env) removeHost(ctx context.Context, target node.Target, entry ledger.Entry) error {
	was := e.Nodes.Get(target)
	if _, err := e.site.NoteHost(ctx, entry.ID); err != nil {
		return err
	}
	if err := e.site.Drain(ctx, was); err != nil {
		return err
	}
	e.premises.mayGo[string(was.UID)] = true // A cloud provider may delete the Node as soon as the host has gone.
	if err := e.site.Destroy(ctx, e.site.Adapter.(platform.Provisioner), entry.Host.Plan); err != nil {
		return err
	}
	if err := cluster.DeleteExactly(ctx, was, e.site.Cluster.Kube.CoreV1().Nodes().Delete); err != nil {
		return err
	}
	request := wait.Request{Target: target, Checks: judge.Of(stage.Removed)}
	if inspector, ok := e.site.Adapter.(platform.Inspector); ok && entry.Host.IsVM() {
		request.Probes = []wait.Probe{probe.Remains(func(ctx context.Context) ([]string, error) {
			return instanceRemains(ctx, inspector, platform.Ref{ID: entry.Host.Plan.ID})
		})}
	}
	_, err := e.site.Await(ctx, request)
	return err
}

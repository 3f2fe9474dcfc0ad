package spec

import (
	"context"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/host"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/premise"
	"github.com/nodelife/nodelife/internal/probe"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// rolloutFile is on no list of the changes that the daemon applies without a reboot.
const rolloutFile = "/etc/nodelife-rollout"

// Pool is the scenario's own MachineConfigPool. It has the workers' config, and a MachineConfig
// of the same name that adds one file.
type Pool struct {
	env  *Env
	Name string
	// releaseConfig is for when the scenario deletes the MachineConfig itself.
	releaseConfig func()
}

// CreatePool makes an empty pool.
func (e *Env) CreatePool(ctx context.Context) (Pool, error) {
	p := Pool{env: e, Name: e.site.Ledger.Name() + "-" + rand.String(3)}
	const role = state.MCOPrefix + "role"
	p.create(ctx, "MachineConfigPool", nil, map[string]any{
		"machineConfigSelector": map[string]any{"matchExpressions": []any{
			map[string]any{"key": role, "operator": "In", "values": []any{"worker", p.Name}},
		}},
		"nodeSelector": map[string]any{"matchLabels": map[string]any{state.RolePrefix + p.Name: ""}},
	})
	// This first config is the one that the rollback returns to.
	if err := p.awaitRendered(ctx, false); err != nil {
		return p, e.claim(err)
	}
	p.releaseConfig = p.create(ctx, "MachineConfig", map[string]string{role: p.Name}, map[string]any{"config": map[string]any{
		"ignition": map[string]any{"version": "3.2.0"},
		"storage": map[string]any{"files": []any{
			map[string]any{"path": rolloutFile, "mode": int64(0o644), "overwrite": true, "contents": map[string]any{"source": "data:," + p.Name}},
		}},
	}})
	return p, e.claim(nil)
}

func (p Pool) create(ctx context.Context, kind string, labels map[string]string, spec map[string]any) (release func()) {
	object := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	object.SetGroupVersionKind(mcfgv1.GroupVersion.WithKind(kind))
	object.SetName(p.Name)
	object.SetLabels(labels)
	release, err := p.env.create(ctx, object, stage.Boot, stage.Ready, stage.MachineConfig, stage.Drain)
	p.env.must("create a "+kind, err)
	return release
}

func (p Pool) awaitRendered(ctx context.Context, withFile bool) error {
	_, err := p.env.site.Quiet().Await(ctx, wait.Request{
		Target: state.Named(p.Name), Checks: []judge.Check{{Stage: stage.MachineConfig, Judge: judge.Rendered(p.Name, p.Name, withFile)}},
	})
	return err
}

// RollOut moves a disposable worker into the pool, and follows it until it has the file.
func (p Pool) RollOut(ctx context.Context, worker *corev1.Node) error {
	if err := p.awaitRendered(ctx, true); err != nil {
		return p.env.claim(err)
	}
	return p.env.claim(p.update(ctx, worker, p.Name, "moved "+worker.Name+" into pool "+p.Name, func() error {
		err := p.env.Nodes.patch(ctx, worker, fmt.Sprintf(`{"metadata":{"labels":{%q:""}}}`, state.RolePrefix+p.Name))
		if err == nil {
			p.env.rely(p.leftBy)
		}
		return err
	}))
}

// leftBy finds that the worker has lost the label that puts it in the pool.
func (p Pool) leftBy(_ context.Context, f failed) (*premise.Act, error) {
	if node := f.host.Node; f.stage == stage.MachineConfig && node != nil && !metav1.HasLabel(node.ObjectMeta, state.RolePrefix+p.Name) {
		return premise.Actf("somebody else took the worker out of the scenario's pool", "%s has lost the role %s", node.Name, p.Name), nil
	}
	return nil, nil
}

// RollBack deletes the MachineConfig, and follows the worker until it has lost the file.
func (p Pool) RollBack(ctx context.Context, worker *corev1.Node) error {
	p.releaseConfig()
	return p.env.claim(p.update(ctx, worker, "", "deleted MachineConfig "+p.Name, func() error {
		return p.env.site.Cluster.MCO.MachineConfigs().Delete(ctx, p.Name, metav1.DeleteOptions{})
	}))
}

// update makes a change, and sees the worker drained, rebooted and Done, with that content in the file.
func (p Pool) update(ctx context.Context, worker *corev1.Node, content, what string, change func() error) error {
	e, target := p.env, state.Existing(worker)
	before := e.Host(e.Nodes.Get(target))
	witness := before.StartWitness(ctx)
	e.must("change the worker's config", e.wreck(ctx, worker, what, change))

	// The drain is not due before the node has been given the config, which somebody else's cordon can delay.
	if _, err := e.site.Quiet().Await(ctx, wait.Request{Target: target, Checks: []judge.Check{
		{Stage: stage.MachineConfig, Judge: judge.Rendered(p.Name, p.Name, content != "")},
		judge.AmongNeighbours(judge.Check{Stage: stage.MachineConfig, Judge: judge.Assigned(p.Name)}),
	}}); err != nil {
		return err
	}
	evicted, look := probe.Polled(stage.Drain, witness.look, judge.Evicted(before.node.Status.NodeInfo.BootID))
	rebooted, grace := e.site.MindingGrace(before.newBoot(), worker.Name)
	if _, err := e.site.Quiet().Await(ctx, wait.Request{Target: target, Probes: []wait.Probe{look, grace}, Checks: []judge.Check{evicted, rebooted}}); err != nil {
		return err
	}
	// A daemon that fails leaves its node cordoned too, so its own stage is asked first.
	if err := e.await(ctx, target, 0, judge.Of(stage.MachineConfig)); err != nil {
		return err
	}
	onDisk, read := probe.Polled(stage.MachineConfig, func(ctx context.Context) (string, error) {
		return host.ReadFile(ctx, witness.space, worker.Name, rolloutFile)
	}, judge.OnDisk(rolloutFile, content))
	return e.awaitPolled(ctx, worker, onDisk, read)
}

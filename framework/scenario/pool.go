package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/onsi/ginkgo/v2"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	configRole = state.MCOPrefix + "role"
	// poolLabelPrefix and a pool's name make the label by which a KubeletConfig or a ContainerRuntimeConfig selects that pool.
	poolLabelPrefix = "pools.operator." + state.MCOPrefix
)

// rolloutStages are those at which somebody else's change to the scenario's pool or config could make it fail.
var rolloutStages = []stage.Stage{stage.Boot, stage.Ready, stage.MachineConfig, stage.HostConfig, stage.Drain}

// Pool is a MachineConfigPool that holds only the scenario's disposable workers, so that no other node takes its configs.
// It has the worker pool's MachineConfigs too. The suite removes it and its configs after the workers.
//
//	pool, worker := env.NewPool(ctx), env.TakeWorker(ctx)
//	config := scenario.ConfigOf(scenario.MachineConfigWithFile("/etc/example", "text"))
//	Expect(pool.Apply(ctx, worker, config)).To(Succeed())
//	Expect(pool.Revert(ctx, worker, config)).To(Succeed())
type Pool struct {
	env    *Env
	object *mcfgv1.MachineConfigPool
	// members are the workers that have been moved into it.
	members []*Worker
	// configs holds every config that it has been given, and those that have been taken away again.
	configs []poolConfig
	// outdated names a rendered config that a change to the pool's spec has made obsolete.
	outdated string
	// earlierSpecs holds the spec from before each [Config.Pool] that has not been reverted.
	earlierSpecs []mcfgv1.MachineConfigPoolSpec
}

// NewPool creates an empty pool, which starts with the given configs. The scenario must list [OwnPool] among its Needs.
// Call it before [Env.TakeWorker], so that the pool is rendered while the worker boots.
func (e *Env) NewPool(ctx context.Context, initial ...Config) *Pool {
	ginkgo.GinkgoHelper()
	if !e.scenario.lists(OwnPool()) {
		e.Must("create a pool", errors.New("the scenario does not list scenario.OwnPool() among its Needs"))
	}
	p := &Pool{env: e, object: poolWithWorkerConfig(e.UniqueName())}
	var afterPool []state.Object
	for _, config := range initial {
		if config.Pool != nil {
			e.Must("create a pool", keepsSelectors(p.object.Spec, config.Pool))
			config.Pool(&p.object.Spec)
		}
		for _, object := range config.Objects {
			if kindOfConfig(object) == machineConfigKind {
				p.Add(ctx, object) // Before the pool, so that the pool has no rendered config without it.
			} else {
				afterPool = append(afterPool, object) // Its controller complains while it selects no pool.
			}
		}
	}
	e.Create(ctx, p.object)
	e.AssumeUnchanged(p.object, rolloutStages...)
	p.Add(ctx, afterPool...)
	return p
}

// poolWithWorkerConfig has the workers' MachineConfigs and its own, for the nodes that have its name as a role.
func poolWithWorkerConfig(name string) *mcfgv1.MachineConfigPool {
	return &mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{poolLabelPrefix + name: ""}},
		Spec: mcfgv1.MachineConfigPoolSpec{
			MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: configRole, Operator: metav1.LabelSelectorOpIn, Values: []string{"worker", name}},
			}},
			NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{state.RolePrefix + name: ""}},
		},
	}
}

// Name returns the pool's name, which is also the role of its nodes and of its MachineConfigs.
func (p *Pool) Name() string { return p.object.Name }

// Target returns the name of the rendered config that the pool now wants its nodes to have, or "" if it has none yet.
func (p *Pool) Target() (rendered string) {
	p.env.Read(func(c *state.Cluster) {
		if pool := c.Pools[p.Name()]; pool != nil {
			rendered = pool.Spec.Configuration.Name
		}
	})
	return rendered
}

// Edit changes the pool's spec, and does not wait. It refuses a change to the selectors, which keep other nodes and configs out.
func (p *Pool) Edit(ctx context.Context, edit func(*mcfgv1.MachineConfigPoolSpec)) {
	ginkgo.GinkgoHelper()
	p.env.Must("change the pool", keepsSelectors(p.object.Spec, edit))
	p.env.Patch(ctx, p.object, func() { edit(&p.object.Spec) })
	p.env.AssumeUnchanged(p.object, rolloutStages...)
}

func keepsSelectors(spec mcfgv1.MachineConfigPoolSpec, edit func(*mcfgv1.MachineConfigPoolSpec)) error {
	edited := spec.DeepCopy()
	edit(edited)
	sameNodes := equality.Semantic.DeepEqual(edited.NodeSelector, spec.NodeSelector)
	if !sameNodes || !equality.Semantic.DeepEqual(edited.MachineConfigSelector, spec.MachineConfigSelector) {
		return errors.New("the selectors of a scenario's pool keep other people's nodes and configs out, and cannot be changed")
	}
	return nil
}

// Join moves a disposable worker into the pool, and does not wait. The worker then takes the pool's config.
func (p *Pool) Join(ctx context.Context, worker *Worker) {
	ginkgo.GinkgoHelper()
	if slices.Contains(p.members, worker) {
		return
	}
	p.env.Must("move the worker into a pool", mayJoin(worker))
	node, role := worker.Node(), state.RolePrefix+p.Name()
	p.env.Patch(ctx, node, func() { metav1.SetMetaDataLabel(&node.ObjectMeta, role, "") })
	p.members = append(p.members, worker)
	p.env.Assume(Premise{
		Code:   "worker-unpooled-by-others",
		Act:    "somebody else took the worker out of the scenario's pool",
		Stages: []stage.Stage{stage.MachineConfig},
		Evidence: func(context.Context, state.Host) (string, error) {
			if !metav1.HasLabel(worker.Node().ObjectMeta, role) {
				return fmt.Sprintf("%s has lost the role %s", node.Name, p.Name()), nil
			}
			return "", nil
		},
	})
}

func mayJoin(worker *Worker) error {
	switch {
	case worker.borrowed():
		return fmt.Errorf("%s is one of the cluster's own workers, and a config could break it", worker.Name())
	case worker.env.scenario.Workers.Leaves > 0:
		return errors.New("a worker never leaves its pool, so no later scenario may have it: declare the Workers with SpendsOne")
	}
	return nil
}

package scenario

import (
	"context"
	"errors"
	"slices"

	"github.com/onsi/ginkgo/v2"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// Apply gives a worker a config in one update, and waits as [Update.Await] does. It moves the worker into the pool if need be.
func (p *Pool) Apply(ctx context.Context, worker *Worker, config Config) error {
	ginkgo.GinkgoHelper()
	update, err := p.StartApply(ctx, worker, config)
	if err != nil {
		return err
	}
	return update.Await(ctx)
}

// Revert takes a config that was applied away again in one update, and waits as [Update.Await] does.
func (p *Pool) Revert(ctx context.Context, worker *Worker, config Config) error {
	ginkgo.GinkgoHelper()
	update, err := p.StartRevert(ctx, worker, config)
	if err != nil {
		return err
	}
	return update.Await(ctx)
}

// StartApply is [Pool.Apply] for a scenario that acts during the update, or expects it to fail on the node.
// It returns once the config is rendered and the worker is free to take it.
func (p *Pool) StartApply(ctx context.Context, worker *Worker, config Config) (*Update, error) {
	ginkgo.GinkgoHelper()
	if err := p.keepCoreLocked(ctx, worker, config); err != nil {
		return nil, err
	}
	return p.start(ctx, worker, config, func() error {
		if config.Pool != nil {
			p.earlierSpecs = append(p.earlierSpecs, *p.object.Spec.DeepCopy())
			p.Edit(ctx, config.Pool)
		}
		for i, object := range config.Objects {
			kind := kindOfConfig(object)
			sameKind := func(earlier state.Object) bool { return kindOfConfig(earlier) == kind }
			// The controller numbers the MachineConfigs that it generates as it meets their sources, and the highest wins.
			if kind != machineConfigKind && slices.ContainsFunc(config.Objects[:i], sameKind) {
				if err := p.AwaitRendered(ctx); err != nil {
					return err
				}
			}
			p.Add(ctx, object)
		}
		return nil
	})
}

// StartRevert is [Pool.Revert] that returns as early as [Pool.StartApply] does.
func (p *Pool) StartRevert(ctx context.Context, worker *Worker, config Config) (*Update, error) {
	ginkgo.GinkgoHelper()
	return p.start(ctx, worker, config, func() error {
		if config.Pool != nil {
			p.restoreSpec(ctx)
		}
		p.Remove(ctx, config.Objects...)
		return nil
	})
}

func (p *Pool) restoreSpec(ctx context.Context) {
	last := len(p.earlierSpecs) - 1
	if last < 0 {
		p.env.Must("change the pool's spec back", errors.New("Apply has not changed it"))
	}
	earlier := p.earlierSpecs[last]
	p.earlierSpecs = p.earlierSpecs[:last]
	p.Edit(ctx, func(spec *mcfgv1.MachineConfigPoolSpec) {
		earlier.Configuration, earlier.Paused = spec.Configuration, spec.Paused
		*spec = earlier
	})
}

// start makes a config's writes so that the worker meets only their sum. The write to the pool's spec must be the first:
// a rendered config that shows the objects' change then shows that one too.
func (p *Pool) start(ctx context.Context, worker *Worker, config Config, write func() error) (*Update, error) {
	p.env.Must("give the worker a config", mayJoin(worker))
	writes := len(config.Objects)
	if config.Pool != nil {
		writes++
	}
	p.outdated = ""
	if config.Pool != nil && len(config.Objects) == 0 {
		// Only a new name shows that such a change has been rendered.
		if err := p.AwaitRendered(ctx); err != nil {
			return nil, err
		}
		p.outdated = p.Target()
	}
	if slices.ContainsFunc(config.Objects, hasKernelArguments) {
		worker.noteArguments(ctx)
	}
	update := p.Follow(ctx, worker)
	pause := writes > 1 && len(p.members) > 0 && !p.object.Spec.Paused
	if pause {
		p.Edit(ctx, func(spec *mcfgv1.MachineConfigPoolSpec) { spec.Paused = true })
	}
	if err := write(); err != nil {
		return nil, err
	}
	if err := p.AwaitRendered(ctx); err != nil {
		return nil, err
	}
	p.outdated, update.To = "", p.Target()
	if pause {
		p.Edit(ctx, func(spec *mcfgv1.MachineConfigPoolSpec) { spec.Paused = false })
	}
	p.Join(ctx, worker)
	return update, nil
}

// Update is one worker's way from one rendered config to another.
type Update struct {
	Worker *Worker
	// From names the rendered config that the worker had. To names the new one, once a wait has seen that rendered.
	From, To string
	// Boot is the worker's boot ID from before the update.
	Boot string
	// Canary is a pod from before the update, which a drain would evict.
	Canary *corev1.Pod
	// Host holds what the two configs differ in, once a wait has checked the host.
	Host probed.HostConfig

	pool *Pool
}

// Follow notes how a worker stands, and starts a canary pod on it. It is for a scenario that then starts
// the update itself, with [Pool.Join], [Pool.Add], [Pool.Remove] or [Pool.Edit].
func (p *Pool) Follow(ctx context.Context, worker *Worker) *Update {
	ginkgo.GinkgoHelper()
	node := worker.Node()
	return &Update{
		pool: p, Worker: worker,
		From: node.Annotations[state.CurrentConfig], Boot: node.Status.NodeInfo.BootID, Canary: worker.StartPod(ctx),
	}
}

// Await sees the worker Done with the pool's config, and its host really changed: see [Worker.AwaitHostConfig].
// The update may do without a reboot, but not reboot without a drain. The guards must hold throughout.
func (u *Update) Await(ctx context.Context, guards ...check.Check) error {
	done := check.WhilePodsEnd(check.Of(stage.MachineConfig)[0])
	return u.await(ctx, guards, []check.Check{drainedIfRebooted(u.Canary, u.Boot), backIfDown(u.Boot), done})
}

// AwaitReboot is [Update.Await] for a config that must drain and reboot the worker.
func (u *Update) AwaitReboot(ctx context.Context, guards ...check.Check) error {
	if facts.UpdatesUndrained(u.Worker.Node()) {
		u.Worker.env.Observe("no drain is due on a single-node cluster, so none is checked")
	}
	return u.await(ctx, guards,
		[]check.Check{evictedBeforeReboot(u.Canary, u.Boot), daemonGetsToReboot(u.Boot), check.WhilePodsEnd(check.NewBoot(u.Boot))},
		// A daemon that fails leaves its node cordoned too, so the daemon's own stage is asked before any other.
		check.Of(stage.MachineConfig))
}

// AwaitAssigned waits until the pool's controller has told the worker to take the pool's config. The guards must hold throughout.
func (u *Update) AwaitAssigned(ctx context.Context, guards ...check.Check) error {
	if err := u.Worker.Await(ctx, slices.Concat(guards, []check.Check{u.pool.Rendered(), u.pool.Assigned()})...); err != nil {
		return err
	}
	u.To = u.Worker.Node().Annotations[state.DesiredConfig]
	return nil
}

func (u *Update) await(ctx context.Context, guards []check.Check, steps ...[]check.Check) error {
	// No step is due before the node has been given the config, which somebody else's cordon can delay.
	if err := u.AwaitAssigned(ctx, guards...); err != nil {
		return err
	}
	for _, step := range steps {
		if err := u.Worker.Await(ctx, slices.Concat(guards, step)...); err != nil {
			return err
		}
	}
	// Somebody's change to the worker pool may have taken the worker on to a later config.
	u.To = u.Worker.Node().Annotations[state.CurrentConfig]
	var err error
	u.Host, err = u.Worker.awaitHostConfig(ctx, u.To, u.From, guards)
	return err
}

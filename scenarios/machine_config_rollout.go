package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The pool holds one disposable worker, so no other node is drained or rebooted, whatever goes wrong.
var machineConfigRollout = scenario.Scenario{
	ID:      "machine-config-rollout",
	Claim:   "a worker drains, reboots and uncordons to take a MachineConfig, and again to give it up",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Ready, stage.MachineConfig, stage.Drain},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Alone:   scenario.WorkerPool,
	Needs:   []scenario.Need{scenario.SettledPool, ownPool(rebootsForFile)},
	Takes:   25 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("creating a pool whose config adds a file, and a disposable worker")
		pool := env.UniqueName()
		createForRollout(ctx, env, poolWithWorkerConfig(pool))
		// This first config is the one that the rollback returns to.
		Expect(env.Await(ctx, state.Named(pool), rendered(pool, false))).To(Succeed())
		config := configWithFile(pool, rolloutFile)
		createForRollout(ctx, env, config)
		worker := env.TakeWorker(ctx)
		Expect(env.Await(ctx, state.Named(pool), rendered(pool, true))).To(Succeed())

		env.By("moving the worker into the pool, and following it through its drain and reboot")
		rollout := beforeUpdate(ctx, worker)
		joinPool(ctx, env, worker, pool)
		Expect(rollout.await(ctx, pool, true)).To(Succeed())
		env.Triggered("%s was drained, rebooted and has the file of pool %s", worker.Name(), pool)
		Expect(worker.Await(ctx, check.Of(stage.Ready, stage.Workload, stage.Identity)...)).To(Succeed())

		env.By("deleting the MachineConfig, and following the worker back")
		rollback := beforeUpdate(ctx, worker)
		env.Delete(ctx, config)
		Expect(rollback.await(ctx, pool, false)).To(Succeed())

		env.By("waiting until it is healthy and its pool has settled")
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	},
}

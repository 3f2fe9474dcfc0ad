package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// The pool holds one disposable worker, so no other node is drained or rebooted, whatever goes wrong.
var machineConfigRollout = scenario.Scenario{
	ID:      "machine-config-rollout",
	Claim:   "a worker drains, reboots and uncordons to take a MachineConfig, and again to give it up",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Ready, stage.MachineConfig, stage.HostConfig, stage.Drain},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Needs:   []scenario.Need{scenario.OwnPool(rebootsForFile)},
	Takes:   25 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("creating a pool whose config adds a file, and a disposable worker")
		pool := env.NewPool(ctx)
		// This first config is the one that the rollback returns to.
		Expect(pool.AwaitRendered(ctx)).To(Succeed())
		config := scenario.MachineConfigWithFile(rolloutFile, fileText)
		pool.Add(ctx, config)
		worker := env.TakeWorker(ctx)
		Expect(pool.AwaitRendered(ctx)).To(Succeed())

		env.By("moving the worker into the pool, and following it through its drain and reboot")
		rollout := pool.Follow(ctx, worker)
		pool.Join(ctx, worker)
		Expect(rollout.AwaitReboot(ctx)).To(Succeed())
		env.Triggered("%s has rebooted, and has the file of pool %s", worker.Name(), pool.Name())
		Expect(worker.Await(ctx, check.Of(stage.Ready, stage.Workload, stage.Identity)...)).To(Succeed())

		env.By("deleting the MachineConfig, and following the worker back")
		rollback := pool.Follow(ctx, worker)
		pool.Remove(ctx, config)
		Expect(rollback.AwaitReboot(ctx)).To(Succeed())

		env.By("waiting until it is healthy and its pool has settled")
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	},
}

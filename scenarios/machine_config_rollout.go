package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// The pool holds one disposable worker, so no other node is drained or rebooted, whatever goes wrong.
var machineConfigRollout = spec.Scenario{
	ID:      "machine-config-rollout",
	Claim:   "a worker drains, reboots and uncordons to take a MachineConfig, and again to give it up",
	Owner:   spec.MachineConfigOperator,
	Impact:  spec.DisruptsNode,
	FailsAt: []stage.Stage{stage.Ready, stage.MachineConfig, stage.Drain},
	Needs:   []spec.Need{spec.DisposableHost, spec.MachineConfig, spec.OwnPool},
	Workers: spec.SpendsOne,
	Takes:   25 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("creating a pool whose config adds a file, and a disposable worker")
		pool, err := env.CreatePool(ctx)
		Expect(err).To(Succeed())
		worker := env.DisposableHost(ctx)

		By("moving the worker into the pool, and following it through its drain and reboot")
		Expect(pool.RollOut(ctx, worker)).To(Succeed())
		env.Triggered("%s was drained, rebooted and has the file of pool %s", worker.Name, pool.Name)
		Expect(env.Nodes.Reach(ctx, node.Existing(worker), stage.Ready, stage.Workload, stage.Identity)).To(Succeed())

		By("deleting the MachineConfig, and following the worker back")
		Expect(pool.RollBack(ctx, worker)).To(Succeed())

		By("waiting until it is healthy and its pool has settled")
		Expect(env.Host(worker).AwaitRecovered(ctx)).To(Succeed())
		Expect(env.Nodes.AwaitPool(ctx, node.Existing(worker))).To(Succeed())
	},
}

package scenarios

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// A config can break anything about a host, so each stage that follows its update counts as the config's doing.
var configFromFile = scenario.Scenario{
	ID:     "config-from-file",
	Claim:  "a worker takes the config of a file, stays healthy, and gives the config up again",
	Owner:  scenario.MachineConfigOperator,
	Impact: scenario.DisruptsNode,
	FailsAt: []stage.Stage{
		stage.MachineConfig, stage.HostConfig, stage.Drain, stage.Boot, stage.Ready, stage.ServingCSR,
		stage.KubeletService, stage.Workload, stage.ServiceNetwork, stage.DNS, stage.Identity,
	},
	Workers:   scenario.SpendsOne(scenario.DisposableHost),
	Needs:     []scenario.Need{scenario.ConfigFile, scenario.OwnPool(), scenario.KubeletAndRuntimeConfigs},
	OnRequest: true,
	Takes:     25 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("creating a pool and a disposable worker")
		config := env.ConfigFromFile()
		pool := env.NewPool(ctx)
		worker := env.TakeWorker(ctx)

		env.By("giving the worker the file's config, and checking its host")
		update, err := pool.StartApply(ctx, worker, config)
		Expect(err).To(Succeed())
		Expect(update.Await(ctx)).To(Succeed())
		changes := len(update.Host.Right) + len(update.Host.Unjudged)
		if changes == 0 {
			env.Must("test the config", errors.New("it changes nothing that the workers do not have already"))
		}
		env.Triggered("%s took the config, and its host has %d of the %d changes checked", worker.Name(), len(update.Host.Right), changes)
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())

		env.By("taking the config away, and checking that nothing is left")
		Expect(pool.Revert(ctx, worker, config)).To(Succeed())
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	},
}

package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// The health check covers both workers and may remediate both, so only its own judgement spares the healthy one.
var healthCheckRemediation = scenario.Scenario{
	ID:      "health-check-remediation",
	Claim:   "a health check replaces an unhealthy worker, and only that one",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Removed},
	Workers: scenario.Workers{From: scenario.DisposableMachine, AtOnce: 2, Takes: 2, Leaves: 2, Sets: scenario.OneEach, Replaces: true},
	Alone:   scenario.Nothing,
	Needs:   []scenario.Need{ownHealthCheck},
	Takes:   22 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("taking two disposable workers")
		workers := env.TakeWorkers(ctx, 2)
		healthy, sick := workers[0], workers[1]

		env.By("marking one unhealthy, and creating a health check for the two")
		markUnhealthy(ctx, env, sick.Node())
		healthy.MachineSet().ExpectDeletions()
		sick.MachineSet().ExpectDeletions()
		healthCheck := healthCheckOf(healthy.MachineSet().Name(), sick.MachineSet().Name())
		env.Create(ctx, healthCheck)
		env.AssumeUnchanged(healthCheck, stage.Removed)
		healthyMachine, sickMachine := healthy.Machine().Name, sick.Machine().Name
		env.Triggered("MachineHealthCheck %s covers the unhealthy %s and the healthy %s", healthCheck.Name, sickMachine, healthyMachine)
		Expect(sick.Await(ctx, chosen(sickMachine, healthyMachine, unhealthySpared))).To(Succeed())
		Expect(sick.AwaitRemoved(ctx)).To(Succeed())
		// A controller that finds fault with every Machine may have taken the sick one first.
		Expect(healthy.Settle(ctx, leftAlone(healthy)...)).To(Succeed())

		env.By("following its replacement until it is healthy")
		replacement, err := sick.MachineSet().Replacement(ctx)
		Expect(err).To(Succeed())
		Expect(replacement.Settle(ctx, check.Healthy()...)).To(Succeed())

		env.By("checking that the healthy worker was left alone")
		Expect(healthy.Settle(ctx, leftAlone(healthy)...)).To(Succeed())
	},
}

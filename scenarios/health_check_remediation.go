package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// The health check covers both workers and may remediate both, so only its own judgement spares the healthy one.
var healthCheckRemediation = spec.Scenario{
	ID:      "health-check-remediation",
	Claim:   "a health check replaces an unhealthy worker, and only that one",
	Owner:   spec.CloudCompute,
	Impact:  spec.DisruptsNode,
	FailsAt: []stage.Stage{stage.Removed},
	Needs:   []spec.Need{spec.DisposableMachine, spec.TwoMachines, spec.HealthCheck},
	Workers: spec.ReplacesOneOfTwo,
	Takes:   22 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("taking two disposable workers")
		workers := env.DisposableWorkers(ctx, 2)
		healthy, sick := workers[0], workers[1]

		By("marking one unhealthy, and creating a health check for the two")
		sick.MakeUnhealthy(ctx)
		env.Triggered("MachineHealthCheck %s covers the unhealthy %s and the healthy %s", env.CheckHealth(ctx, workers...), sick.Name, healthy.Name)
		Expect(sick.AwaitChosen(ctx, healthy)).To(Succeed())
		Expect(sick.AwaitRemoved(ctx)).To(Succeed())
		// A controller that finds fault with every Machine may have taken the sick one first.
		Expect(healthy.AwaitSpared(ctx)).To(Succeed())

		By("following its replacement until it is healthy")
		replacement, err := sick.Clone.Replacement(ctx)
		Expect(err).To(Succeed())
		Expect(env.Nodes.Await(ctx, replacement, spec.Healthy...)).To(Succeed())

		By("checking that the healthy worker was left alone")
		Expect(healthy.AwaitSpared(ctx)).To(Succeed())
	},
}

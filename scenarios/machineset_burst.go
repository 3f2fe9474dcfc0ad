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

// The size of the burst is --max-extra-workers, up to ten.
var machineSetBurst = scenario.Scenario{
	ID:        "machineset-burst",
	Claim:     "several workers join at once and leave at once, and no operator degrades",
	Owner:     scenario.CloudCompute,
	Impact:    scenario.AddsNode,
	OnRequest: true,
	FailsAt:   append(check.HealthyStages(), stage.Drain, stage.Removed),
	Workers:   scenario.Workers{From: scenario.NewMachine, AtOnce: 2, UpTo: 10},
	Takes:     18 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("scaling a clone of a MachineSet up by several at once")
		watching, stop := context.WithCancel(ctx)
		defer stop()
		operators, err := watchOperators(watching, env.Dynamic())
		env.Must("watch the ClusterOperators", err)
		set := env.CloneMachineSet(ctx)
		workers, err := set.ScaleUpBy(ctx, env.MaxWorkers())
		Expect(err).To(Succeed())
		names := []string{set.Name()} // Its Machines' names start with that.
		for _, worker := range workers {
			Expect(worker.Settle(ctx, check.Healthy()...)).To(Succeed())
			Expect(worker.AwaitApprovals(ctx)).To(Succeed())
			names = append(names, worker.Name())
		}
		Expect(env.Await(ctx, state.Named(set.Name()), operators.unharmed(stage.Ready, degradedByJoins, names))).To(Succeed())

		env.By("scaling it to zero at once")
		Expect(set.RemoveAll(ctx)).To(Succeed())
		env.Triggered("%d workers of MachineSet %s joined together and left together", len(workers), set.Name())
		Expect(env.Settle(ctx, state.Named(set.Name()), operators.unharmed(stage.Removed, degradedByRemovals, names))).To(Succeed())
		for _, blip := range operators.spells() {
			if blip.unseen() {
				env.Unchecked(stage.Removed, "why the "+blip.Operator+" operator was Degraded", "the suite could not see it then")
			} else {
				env.Observe("%s; that was brief, and names nothing of the burst", blip)
			}
		}
	},
}

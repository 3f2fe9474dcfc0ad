package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// An actuator that takes a lagging read for the truth launches a second instance for a Machine,
// and removes only one. Nothing in the cluster shows the other, so the provider is asked.
var machineReplace = scenario.Scenario{
	ID:      "machine-replace",
	Claim:   "a deleted Machine is drained and replaced, with no instance leaked",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Drain, stage.Removed},
	BugSignatures: map[string][]result.Signature{
		"2025767": {{Stage: stage.Removed, Code: "instance-left-behind"}},
	},
	Workers: scenario.Workers{From: scenario.DisposableMachine, AtOnce: 1, Takes: 1, Leaves: 1, Sets: scenario.OneEach, Replaces: true},
	Alone:   scenario.Nothing,
	Takes:   20 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("running a pod on a disposable worker")
		old := env.TakeWorker(ctx)
		pod := old.StartPod(ctx)

		env.By("deleting its Machine")
		machine := old.Machine()
		env.Delete(ctx, machine)
		env.Triggered("Machine %s was deleted with pod %s on its node", machine.Name, pod.Name)
		Expect(awaitEvicted(ctx, old, pod)).To(Succeed())
		Expect(old.AwaitRemoved(ctx)).To(Succeed())

		env.By("following its replacement until it is healthy")
		replacement, err := old.MachineSet().Replacement(ctx)
		Expect(err).To(Succeed())
		Expect(replacement.Settle(ctx, check.Healthy()...)).To(Succeed())
		Expect(replacement.AwaitApprovals(ctx)).To(Succeed())
	},
}

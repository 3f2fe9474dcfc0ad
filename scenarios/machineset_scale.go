package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// Removing one node has broken the service network of the others. The check of the bystanders,
// which follows every disruptive scenario, is what catches that.
var machineSetScale = spec.Scenario{
	ID:      "machineset-scale",
	Claim:   "a MachineSet scales up and down without harm to other nodes",
	Owner:   spec.CloudCompute,
	Impact:  spec.AddsNode,
	Bugs:    []string{"1883513"},
	FailsAt: []stage.Stage{stage.ServiceNetwork},
	Needs:   []spec.Need{spec.MachineSet},
	Workers: spec.AddsOne,
	Takes:   12 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("scaling a clone of a MachineSet up by one")
		worker, err := env.CloneMachineSet(ctx).ScaleUp(ctx)
		Expect(err).To(Succeed())
		Expect(env.Nodes.Await(ctx, worker, spec.Healthy...)).To(Succeed())
		Expect(env.AwaitApprovals(ctx, worker)).To(Succeed())
		name := env.Name(worker)

		By("scaling it down again")
		Expect(env.Remove(ctx, worker)).To(Succeed())
		env.Triggered("Node %s joined and was deleted", name)
	},
}

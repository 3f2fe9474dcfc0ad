package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// A kubelet asks for a serving certificate for every address of its Node, and the approver
// accepts only those that the Machine lists too. Without one the node is Ready, but logs and exec fail.
var machineSetPublicIP = spec.Scenario{
	ID:      "machineset-public-ip",
	Claim:   "a worker with a public address gets both certificates unaided",
	Owner:   spec.CloudCompute,
	Impact:  spec.AddsNode,
	Bugs:    []string{"1796599"},
	FailsAt: []stage.Stage{stage.ServingCSR},
	Needs:   []spec.Need{spec.MachineSet, spec.PublicAddresses},
	Workers: spec.AddsOne,
	Takes:   12 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("scaling up a clone of a MachineSet that asks for a public address")
		worker, err := env.CloneMachineSet(ctx, spec.WithPublicIP).ScaleUp(ctx)
		Expect(err).To(Succeed())
		Expect(env.Nodes.Reach(ctx, worker, spec.Initialised...)).To(Succeed())
		env.Triggered("%s is public at %s", env.Name(worker), env.PublicAddresses(ctx, worker))

		By("following it until it is healthy, with logs and exec working")
		Expect(env.Nodes.Await(ctx, worker, spec.Healthy...)).To(Succeed())
		Expect(env.AwaitApprovals(ctx, worker)).To(Succeed())

		By("removing it")
		Expect(env.Remove(ctx, worker)).To(Succeed())
	},
}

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

// Whatever remembers a host by its name takes the rebuilt one for the old. A cloud provider
// that does so finds the old VM gone, and deletes the new Node.
var upiSameNameReplacement = spec.Scenario{
	ID:      "upi-same-name-replacement",
	Claim:   "a host that is rebuilt under the same name joins and stays",
	Owner:   spec.CloudCompute,
	Impact:  spec.AddsNode,
	FailsAt: []stage.Stage{stage.CloudProvider},
	Needs:   []spec.Need{spec.HostByHand},
	Workers: spec.AddsOne,
	Takes:   30 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("adding a worker by hand, and removing it again")
		first := env.BootHost(ctx)
		Expect(env.Nodes.Reach(ctx, first, node.Joined()...)).To(Succeed())
		old := env.Nodes.Get(first)
		Expect(env.Remove(ctx, first)).To(Succeed())

		By("building another under the same name")
		second := env.RebuildHost(ctx, old)
		Expect(env.Nodes.Reach(ctx, second, stage.Instance, stage.Boot, stage.ClientCSR, stage.Registered)).To(Succeed())
		env.Triggered("Node %s had UID %s, and the rebuilt host's has %s", old.Name, old.UID, env.Nodes.Get(second).UID)

		By("following it until it is healthy, as an instance of its own")
		Expect(env.AwaitNewInstance(ctx, second, old)).To(Succeed())
		Expect(env.Nodes.Reach(ctx, second, spec.Healthy...)).To(Succeed())
		Expect(env.AwaitApprovals(ctx, second)).To(Succeed())

		By("holding, to see the Node kept")
		Expect(env.Nodes.Await(ctx, node.Existing(env.Nodes.Get(second)), stage.CloudProvider, stage.Ready, stage.Identity)).To(Succeed())
	},
}

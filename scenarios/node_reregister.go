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

// A re-created Node has no machine-config annotations; the daemon must rebuild them from disk.
var nodeReregister = spec.Scenario{
	ID:          "node-reregister",
	Claim:       "a deleted worker rejoins with the machine config it had",
	Owner:       spec.MachineConfigOperator,
	Impact:      spec.DisruptsNode,
	Bugs:        []string{"1702626", "1885921"},
	FailsAt:     []stage.Stage{stage.Registered, stage.MachineConfig},
	BugShowsAt:  map[string]stage.Stage{"1702626": stage.MachineConfig, "1885921": stage.MachineConfig},
	Needs:       []spec.Need{spec.SpareWorker, spec.MachineConfig},
	Workers:     spec.SharesOne,
	DeletesNode: true,
	Takes:       18 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("borrowing a settled worker")
		old := env.BorrowWorker(ctx)

		By("arming a kubelet restart on it")
		Expect(env.Host(old).RestartKubeletOnceForgotten(ctx)).To(Succeed())

		By("deleting its Node object, and waiting for its pods to be collected and the kubelet to restart")
		Expect(env.Nodes.Delete(ctx, old)).To(Succeed())
		returning := node.Replacing(old)
		Expect(env.Nodes.Reach(ctx, returning, stage.Instance, stage.Registered)).To(Succeed())
		returned := env.Nodes.Get(returning)
		env.Triggered("Node %s had UID %s and came back with UID %s", old.Name, old.UID, returned.UID)
		env.Host(returned).EnsureNewDaemon(ctx)

		By("following the new Node until it is healthy")
		Expect(env.Nodes.Await(ctx, returning, spec.Healthy...)).To(Succeed())

		By("waiting for its pool and the machine-config operator to settle")
		Expect(env.Nodes.AwaitPool(ctx, returning)).To(Succeed())
		if env.Nodes.Get(returning).Status.NodeInfo.BootID != old.Status.NodeInfo.BootID {
			env.Observe("the node rebooted on its way back")
		}
	},
}

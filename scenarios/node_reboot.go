package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// A host works out its name, its address and its network afresh on every boot, and has got each of them wrong.
var nodeReboot = spec.Scenario{
	ID:         "node-reboot",
	Claim:      "a rebooted worker is the same node, and its pods start and reach Services",
	Owner:      spec.Kubelet,
	Impact:     spec.DisruptsNode,
	Bugs:       []string{"1845885", "1787581"},
	FailsAt:    []stage.Stage{stage.Boot, stage.Workload, stage.ServiceNetwork, stage.Identity},
	BugShowsAt: map[string]stage.Stage{"1845885": stage.Boot, "1787581": stage.Workload},
	Needs:      []spec.Need{spec.SpareWorker},
	Workers:    spec.SharesOne,
	Takes:      16 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("borrowing a settled worker")
		worker := env.BorrowWorker(ctx)
		host := env.Host(worker)

		By("rebooting it")
		host.Reboot(ctx)
		boot, err := host.AwaitNewBoot(ctx)
		Expect(err).To(Succeed())
		env.Triggered("%s had boot ID %s and came back with %s", worker.Name, worker.Status.NodeInfo.BootID, boot)

		By("following it until it is healthy, with the name, UID and address that it had")
		env.Nodes.Uncordon(ctx, worker)
		Expect(host.AwaitRecovered(ctx)).To(Succeed())

		By("requesting Services from its pods")
		sweep, err := env.ProbeServices(ctx, worker)
		env.Observe("%s", sweep.Table)
		Expect(err).To(Succeed())
	},
}

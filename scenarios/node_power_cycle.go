package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// A stopped instance is not a missing one: its Node must be there for it to come back to.
var nodePowerCycle = spec.Scenario{
	ID:      "node-power-cycle",
	Claim:   "a worker that is stopped and started keeps its Node and recovers",
	Owner:   spec.CloudCompute,
	Impact:  spec.DisruptsNode,
	FailsAt: []stage.Stage{stage.Boot, stage.CloudProvider, stage.Identity},
	Needs:   []spec.Need{spec.DisposableHost, spec.PowerSwitch},
	Workers: spec.SharesOne,
	Takes:   18 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("taking a disposable worker")
		worker := env.DisposableHost(ctx)
		host := env.Host(worker)

		By("stopping it, and holding until the cluster has missed it")
		host.PowerOff(ctx)
		Expect(host.AwaitKeptWhileOff(ctx)).To(Succeed())

		By("starting it")
		host.PowerOn(ctx)
		boot, err := host.AwaitNewBoot(ctx)
		Expect(err).To(Succeed())
		env.Triggered("the provider stopped %s in boot %s, and it came back with %s", worker.Name, worker.Status.NodeInfo.BootID, boot)

		By("following it until it is healthy, with the name, UID and address that it had")
		Expect(host.AwaitRecovered(ctx)).To(Succeed())
	},
}

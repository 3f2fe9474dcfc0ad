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

// A stopped instance is not a missing one: its Node must be there for it to come back to.
var nodePowerCycle = scenario.Scenario{
	ID:      "node-power-cycle",
	Claim:   "a worker that is stopped and started keeps its Node and recovers",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Boot, stage.CloudProvider, stage.Identity},
	Workers: scenario.SharesOne(scenario.DisposableHost),
	Alone:   scenario.Nothing,
	Needs:   []scenario.Need{scenario.PowerSwitch},
	Takes:   18 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("taking a disposable worker")
		worker := env.TakeWorker(ctx)
		oldBoot := worker.Node().Status.NodeInfo.BootID

		env.By("stopping it, and holding until the cluster has missed it")
		worker.PowerOff(ctx)
		// Only once the Node is not Ready does a cloud provider ask whether the instance still exists.
		Expect(worker.Settle(ctx, missed(oldBoot), nodeKept)).To(Succeed())

		env.By("starting it")
		worker.PowerOn(ctx)
		Expect(worker.Await(ctx, check.NewBoot(oldBoot))).To(Succeed())
		newBoot := worker.Node().Status.NodeInfo.BootID
		env.Triggered("the provider stopped %s in boot %s, and it came back with %s", worker.Name(), oldBoot, newBoot)

		env.By("following it until it is healthy, with the name, UID and address that it had")
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
	},
}

// missed holds once the cluster has noticed that the boot with the given ID is over.
func missed(boot string) check.Check {
	return check.Check{Stage: stage.Instance, Judge: func(host state.Host) check.Verdict {
		if host.Node != nil && state.IsReady(host.Node) && host.Node.Status.NodeInfo.BootID == boot {
			return check.NewFault("ready-while-off", "the Node is still Ready although its host is off").Unmet(check.Waiting)
		}
		return check.Met()
	}}
}

// nodeKept holds for as long as the Node of a host that is off has not been deleted.
var nodeKept = check.Check{
	Stage:  stage.CloudProvider,
	Probes: []check.Probe{check.InstanceProbe},
	Judge: func(host state.Host) check.Verdict {
		if host.Node == nil || host.Node.UID != host.NodeBefore.UID {
			return check.NewFault("node-deleted-while-off", "the Node was deleted while its host was off").
				Unmet(check.Terminal, check.ProviderView(host))
		}
		return check.Met()
	},
}

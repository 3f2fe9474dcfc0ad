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

// A host works out its name, its address and its network afresh on every boot, and has got each of them wrong.
var nodeReboot = scenario.Scenario{
	ID:      "node-reboot",
	Claim:   "a rebooted worker is the same node, and its pods start and reach Services",
	Owner:   scenario.Kubelet,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Boot, stage.MachineConfig, stage.Workload, stage.ServiceNetwork, stage.DNS, stage.Identity},
	BugSignatures: map[string][]result.Signature{
		"1787581": {{Stage: stage.Workload, Code: "pod-does-not-start", LikelyCode: "out-of-pod-addresses"}},
		"1845885": {{Stage: stage.Boot, Code: "no-new-boot"}},
		"OCPBUGS-16871": {
			{Stage: stage.MachineConfig, Code: "daemon-degraded", LikelyCode: "current-config-file-missing"},
			{Stage: stage.MachineConfig, Code: "current-config-not-restored", LikelyCode: "current-config-file-missing"},
		},
	},
	Workers: scenario.SharesOne(scenario.SpareWorker),
	Alone:   scenario.Nothing,
	Takes:   16 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("borrowing a settled worker")
		worker := env.TakeWorker(ctx)
		oldBoot := worker.Node().Status.NodeInfo.BootID

		env.By("rebooting it")
		worker.Reboot(ctx)
		Expect(worker.Await(ctx, check.NewBoot(oldBoot))).To(Succeed())
		env.Triggered("%s had boot ID %s and came back with %s", worker.Name(), oldBoot, worker.Node().Status.NodeInfo.BootID)

		env.By("following it until it is healthy, with the name, UID and address that it had")
		worker.Uncordon(ctx)
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())

		env.By("requesting Services from its pods")
		requests, err := env.ProbeServices(ctx, worker.Node())
		env.Observe("%s", requests.Table)
		Expect(err).To(Succeed())
	},
}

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

// The report had two symptoms and never settled on a cause: a host whose kubelet was disabled,
// and a Node that the cloud provider deleted as soon as it had appeared.
var vsphereUPIWorker = scenario.Scenario{
	ID:      "vsphere-upi-worker",
	Claim:   "a VM made from the template joins as a worker and stays",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.AddsNode,
	Tags:    []string{scenario.Core},
	Bugs:    []string{"1736254"},
	FailsAt: []stage.Stage{stage.Boot, stage.CloudProvider, stage.KubeletService},
	Workers: scenario.AddsOne(scenario.VirtualMachine),
	Takes:   15 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("cloning the template and starting it with the worker Ignition")
		worker, err := env.AddWorker(ctx)
		Expect(err).To(Succeed())
		env.Triggered("VM %s was created and powered on", worker.Name())

		env.By("approving its two CSRs, and following it until it is healthy")
		Expect(worker.Await(ctx, check.Healthy()...)).To(Succeed())
		Expect(worker.AwaitApprovals(ctx)).To(Succeed())

		env.By("holding, to see the cloud provider keep the Node")
		Expect(env.Settle(ctx, state.Existing(worker.Node()), check.Of(stage.CloudProvider, stage.Ready, stage.Identity)...)).To(Succeed())

		env.By("draining it, destroying the VM and deleting the Node")
		Expect(worker.Remove(ctx)).To(Succeed())
	},
}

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

// The report had two symptoms and never settled on a cause: a host whose kubelet was disabled,
// and a Node that the cloud provider deleted as soon as it had appeared.
var vsphereUPIWorker = spec.Scenario{
	ID:      "vsphere-upi-worker",
	Claim:   "a VM made from the template joins as a worker and stays",
	Owner:   spec.MachineConfigOperator,
	Impact:  spec.AddsNode,
	Bugs:    []string{"1736254"},
	FailsAt: []stage.Stage{stage.Boot, stage.CloudProvider, stage.KubeletService},
	Needs:   []spec.Need{spec.VirtualMachine},
	Workers: spec.AddsOne,
	Takes:   15 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("cloning the template and starting it with the worker Ignition")
		worker := env.BootHost(ctx)
		env.Triggered("VM %s was created and powered on", env.Name(worker))

		By("approving its two CSRs, and following it until it is healthy")
		Expect(env.Nodes.Reach(ctx, worker, spec.Healthy...)).To(Succeed())
		Expect(env.AwaitApprovals(ctx, worker)).To(Succeed())

		By("holding, to see the cloud provider keep the Node")
		Expect(env.Nodes.Await(ctx, node.Existing(env.Nodes.Get(worker)), stage.CloudProvider, stage.Ready, stage.Identity)).To(Succeed())

		By("draining it, destroying the VM and deleting the Node")
		Expect(env.Remove(ctx, worker)).To(Succeed())
	},
}

package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// In the report, workers never registered and their kubelets were forbidden as system:anonymous.
// That is how a kubelet behaves for as long as its client CSR has not been issued.
var baremetalWorker = spec.Scenario{
	ID:      "baremetal-worker",
	Claim:   "a spare physical host joins as a worker",
	Owner:   spec.BareMetal,
	Impact:  spec.AddsNode,
	FailsAt: []stage.Stage{stage.ClientCSR},
	Needs:   []spec.Need{spec.SpareHost},
	Workers: spec.AddsOne,
	Takes:   35 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("booting a spare host as a worker")
		worker, err := env.BootSpareHost(ctx)
		Expect(err).To(Succeed())
		Expect(env.Nodes.Reach(ctx, worker, stage.Instance, stage.Boot)).To(Succeed())
		env.Triggered("host %s booted and asked for a client certificate", env.Name(worker))

		By("following it until it is healthy")
		Expect(env.Nodes.Await(ctx, worker, spec.Healthy...)).To(Succeed())
		Expect(env.AwaitApprovals(ctx, worker)).To(Succeed())

		By("removing it")
		Expect(env.Remove(ctx, worker)).To(Succeed())
	},
}

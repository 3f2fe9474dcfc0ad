package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// In the report, workers never registered and their kubelets were forbidden as system:anonymous.
// That is how a kubelet behaves for as long as its client CSR has not been issued.
var baremetalWorker = scenario.Scenario{
	ID:      "baremetal-worker",
	Claim:   "a spare physical host joins as a worker",
	Owner:   scenario.BareMetal,
	Impact:  scenario.AddsNode,
	Tags:    []string{scenario.Core},
	FailsAt: []stage.Stage{stage.ClientCSR},
	Workers: scenario.AddsOne(scenario.SpareHost),
	Takes:   35 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("booting a spare host as a worker")
		worker, err := env.AddWorker(ctx)
		Expect(err).To(Succeed())
		Expect(worker.Await(ctx, check.Of(stage.Instance, stage.Boot)...)).To(Succeed())
		env.Triggered("host %s booted and asked for a client certificate", worker.Name())

		env.By("following it until it is healthy")
		Expect(worker.Settle(ctx, check.Healthy()...)).To(Succeed())
		Expect(worker.AwaitApprovals(ctx)).To(Succeed())

		env.By("removing it")
		Expect(worker.Remove(ctx)).To(Succeed())
	},
}

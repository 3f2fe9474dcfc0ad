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

// A kubelet asks for the addresses that its Node has now, which need not be those that it joined
// with. With no certificate to compare them to, the approver has only the Machine to go by.
var servingCertRenewal = spec.Scenario{
	ID:      "serving-cert-renewal",
	Claim:   "a worker that asks for a new serving certificate gets it unaided and serves it",
	Owner:   spec.CloudCompute,
	Impact:  spec.DisruptsNode,
	Bugs:    []string{"1779107"},
	FailsAt: []stage.Stage{stage.ServingCSR},
	Needs:   []spec.Need{spec.DisposableMachine},
	Workers: spec.SharesOne,
	Takes:   12 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("taking a disposable worker")
		worker := env.DisposableWorker(ctx).Node

		By("restarting its kubelet without its serving certificate")
		request, err := env.Host(worker).RenewServingCertificate(ctx)
		Expect(err).To(Succeed())
		env.Triggered("%s lost its certificate and was issued another through %s", worker.Name, request)

		By("following it until it is healthy; logs and exec can work only with the new certificate")
		Expect(env.Nodes.Await(ctx, node.Existing(worker), spec.Healthy...)).To(Succeed())
	},
}

package scenarios

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// A kubelet asks for the addresses that its Node has now, which need not be those that it joined
// with. With no certificate to compare them to, the approver has only the Machine to go by.
var servingCertRenewal = scenario.Scenario{
	ID:      "serving-cert-renewal",
	Claim:   "a worker that asks for a new serving certificate gets it unaided and serves it",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.ServingCSR},
	BugSignatures: map[string][]result.Signature{
		"1779107": {
			{Code: "serving-csr-address-unlisted", LikelyCode: "machine-omits-private-address"},
			{Code: "node-address-unlisted", LikelyCode: "machine-omits-private-address"},
		},
	},
	Workers: scenario.SharesOne(scenario.DisposableMachine),
	Alone:   scenario.Nothing,
	Takes:   12 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("taking a disposable worker")
		worker := env.TakeWorker(ctx)
		earlier := worker.Host().ServingCSRs

		env.By("restarting its kubelet without its serving certificate")
		// The client certificate beside it is left alone: nothing would approve another.
		worker.Run(ctx, "rm -f /var/lib/kubelet/pki/kubelet-server-*.pem")
		worker.RestartKubelet(ctx)
		Expect(worker.Await(ctx, renewed(earlier))).To(Succeed())
		request := check.NewestServingCSR(worker.Host())
		env.Triggered("%s lost its certificate and was issued another through %s", worker.Name(), request.Name)

		env.By("following it until it is healthy; logs and exec can work only with the new certificate")
		Expect(worker.Settle(ctx, check.Healthy()...)).To(Succeed())
	},
}

// renewed holds once the kubelet's newest serving CSR is none of the earlier ones, and OpenShift's approver has got it issued.
func renewed(earlier []*state.CSR) check.Check {
	return check.Check{Stage: stage.ServingCSR, Judge: check.OnNode(func(host state.Host) check.Verdict {
		newest := check.NewestServingCSR(host)
		switch {
		case newest == nil || slices.ContainsFunc(earlier, func(csr *state.CSR) bool { return csr.Name == newest.Name }):
			return check.NewFault("serving-cert-not-renewed", "the kubelet has not asked for a new serving certificate").
				Unmet(check.Waiting)
		case newest.Issued && newest.Reason != state.AutomaticApproval:
			return check.NewFault("csr-approved-by-others",
				"something other than OpenShift's approver approved a CSR, so automatic approval was not tested").
				CouldNotTest(check.Terminal, newest.Name+" has reason "+newest.Reason)
		}
		return check.Judge(stage.ServingCSR, host)
	})}
}

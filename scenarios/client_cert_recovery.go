package scenarios

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// A kubelet treats a certificate that has lapsed as it does a missing one: it asks again with its bootstrap token.
// OpenShift's approver leaves that request alone because the Node exists, and the documentation has the administrator approve it.
var clientCertRecovery = scenario.Scenario{
	ID:      "client-cert-recovery",
	Claim:   "a worker that has lost its client certificate asks for another, and is back once that is approved",
	Owner:   scenario.Kubelet,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.ClientCSR, stage.Ready},
	Workers: scenario.SharesOne(scenario.DisposableHost),
	Alone:   scenario.Nothing,
	Needs: []scenario.Need{{
		Name:   "approval",
		Effect: "approves one client CSR of that worker",
		Permissions: []scenario.Permission{
			{Verbs: "update", Resource: "certificatesigningrequests.certificates.k8s.io/approval"},
			{Verbs: "approve", Resource: "signers.certificates.k8s.io", Name: "kubernetes.io/kube-apiserver-client-kubelet"},
		},
	}},
	Takes: 14 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("restarting the kubelet of a disposable worker without its client certificate")
		worker := env.TakeWorker(ctx)
		earlier := worker.Host().ClientCSRs
		worker.Run(ctx, "rm -f /var/lib/kubelet/pki/kubelet-client-*.pem")
		worker.RestartKubelet(ctx)
		env.Triggered("the kubelet of %s was restarted without its client certificate", worker.Name())
		Expect(worker.Await(ctx, askedAgain(earlier, func(*state.CSR) check.Verdict { return silent }))).To(Succeed())

		env.By("approving its request, and following it until it is healthy")
		worker.ApproveRejoin(ctx)
		Expect(worker.Await(ctx, askedAgain(earlier, issued))).To(Succeed())
		// The Node may not yet show that its kubelet was away. Only a kubelet that is back can run a pod.
		Expect(worker.Await(ctx, check.Of(stage.Workload)...)).To(Succeed())
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
	},
}

// askedAgain gives judge the kubelet's newest client CSR, once that is none of the earlier ones.
func askedAgain(earlier []*state.CSR, judge func(*state.CSR) check.Verdict) check.Check {
	return check.Check{Stage: stage.ClientCSR, Judge: check.OnNode(func(host state.Host) check.Verdict {
		last := len(host.ClientCSRs) - 1
		if last < 0 || slices.ContainsFunc(earlier, func(csr *state.CSR) bool { return csr.Name == host.ClientCSRs[last].Name }) {
			return check.NewFault("client-cert-not-requested-again",
				"the kubelet has lost its client certificate, and has not asked for another").
				Unmet(check.Waiting, "it asks with the token in /etc/kubernetes/kubeconfig, which must still be valid")
		}
		return judge(host.ClientCSRs[last])
	})}
}

func issued(request *state.CSR) check.Verdict {
	switch {
	case request.Refused:
		return check.NewFault("new-client-cert-refused", "the kubelet's request for another client certificate was refused").
			Unmet(check.Terminal, request.Name+": "+request.Reason)
	case !request.Issued:
		return check.NewFault("new-client-cert-not-issued", "the kubelet's request for another client certificate has not been issued").
			Unmet(check.Waiting, request.Name+" is "+request.Status())
	}
	return check.Met()
}

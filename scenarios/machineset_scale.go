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

// Removing one node has broken the service network of the others. The invariant check.ReachesServices,
// which is judged after every disruptive scenario, is what catches that.
var machineSetScale = scenario.Scenario{
	ID:      "machineset-scale",
	Claim:   "a MachineSet scales up and down without harm to other nodes",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.AddsNode,
	Tags:    []string{scenario.Core},
	FailsAt: append(check.HealthyStages(), stage.Removed),
	BugSignatures: map[string][]result.Signature{
		"1822200":        {{Stage: stage.ClientCSR, Code: "client-csr-name-unlisted", LikelyCode: "name-in-other-domain"}},
		"1853584":        {{Stage: stage.ClientCSR, Code: "client-csr-name-unlisted", LikelyCode: "name-truncated"}},
		"1883513":        apiServiceLost("on-bystander-"),
		"1952282":        {{Stage: stage.ServingCSR, Code: "serving-csr-not-approved", LikelyCode: "approver-gave-up-before-link"}},
		"2084450":        {{Stage: stage.CloudProvider, LikelyCode: "name-not-private-dns-name"}},
		"OCPBUGS-11225":  {{Stage: stage.ClientCSR, Code: "client-csr-not-approved", LikelyCode: "approver-rejects-csr-shape"}},
		"OCPBUGS-121194": {{Stage: stage.ServingCSR, Code: "serving-csr-not-approved", LikelyCode: "approver-gave-up-before-addresses"}},
		"OCPBUGS-36871":  {{Stage: stage.ClientCSR, Code: "client-csr-not-approved", LikelyCode: "name-in-other-case"}},
		"OCPBUGS-45306":  {{Stage: stage.ClientCSR, Code: "client-csr-not-approved", LikelyCode: "name-has-trailing-dot"}},
		"OCPBUGS-55439":  {{Stage: stage.MachineConfig, LikelyCode: "daemon-lists-all-nodes"}},
	},
	Workers: scenario.AddsOne(scenario.NewMachine),
	Alone:   scenario.Nothing,
	Takes:   12 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("scaling a clone of a MachineSet up by one")
		worker, err := env.AddWorker(ctx)
		Expect(err).To(Succeed())
		Expect(worker.Settle(ctx, check.Healthy()...)).To(Succeed())
		Expect(worker.AwaitApprovals(ctx)).To(Succeed())
		Expect(worker.AwaitConfigNode(ctx)).To(Succeed())
		name := worker.Name()

		env.By("scaling it down again")
		Expect(worker.Remove(ctx)).To(Succeed())
		env.Triggered("Node %s joined and was deleted", name)
	},
}

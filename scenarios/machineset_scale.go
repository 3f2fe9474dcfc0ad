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
	Bugs:    []string{"1883513", "1822200", "1853584", "OCPBUGS-11225", "OCPBUGS-36871", "OCPBUGS-45306", "2084450", "1952282", "OCPBUGS-121194", "OCPBUGS-55439"},
	FailsAt: append(check.HealthyStages(), stage.Removed),
	BugSignatures: map[string][]result.Signature{
		"1883513":        {{Stage: stage.ServiceNetwork, Cause: "on a bystander"}},
		"1822200":        {{Stage: stage.ClientCSR, Cause: "a name that its Machine does not list", LikelyCause: "another domain name"}},
		"1853584":        {{Stage: stage.ClientCSR, Cause: "a name that its Machine does not list", LikelyCause: "was cut"}},
		"OCPBUGS-11225":  {{Stage: stage.ClientCSR, Cause: "was never approved", LikelyCause: "does not take the request for a kubelet's"}},
		"OCPBUGS-36871":  {{Stage: stage.ClientCSR, Cause: "was never approved", LikelyCause: "letter case"}},
		"OCPBUGS-45306":  {{Stage: stage.ClientCSR, Cause: "was never approved", LikelyCause: "trailing dot"}},
		"2084450":        {{Stage: stage.CloudProvider, LikelyCause: "is not its instance's private DNS name"}},
		"1952282":        {{Stage: stage.ServingCSR, Cause: "was never approved", LikelyCause: "before the Machine was linked"}},
		"OCPBUGS-121194": {{Stage: stage.ServingCSR, Cause: "was never approved", LikelyCause: "before the Machine had its addresses"}},
		"OCPBUGS-55439":  {{Stage: stage.MachineConfig, LikelyCause: "lists all Nodes"}},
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
		name := worker.Name()

		env.By("scaling it down again")
		Expect(worker.Remove(ctx)).To(Succeed())
		env.Triggered("Node %s joined and was deleted", name)
	},
}

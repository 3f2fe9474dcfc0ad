package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Whatever remembers a host by its name takes the rebuilt one for the old. A cloud provider
// that does so finds the old VM gone, and deletes the new Node.
var upiSameNameReplacement = scenario.Scenario{
	ID:      "upi-same-name-replacement",
	Claim:   "a host that is rebuilt under the same name joins and stays",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.AddsNode,
	FailsAt: []stage.Stage{stage.CloudProvider},
	Workers: scenario.AddsOne(scenario.HostByHand),
	Takes:   30 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("adding a worker by hand, and removing it again")
		first, err := env.AddWorker(ctx)
		Expect(err).To(Succeed())
		Expect(first.Await(ctx, check.Of(check.JoinedStages()...)...)).To(Succeed())
		old := first.Node()
		Expect(first.Remove(ctx)).To(Succeed())

		env.By("building another under the same name")
		second := first.Rebuild(ctx)
		Expect(second.Await(ctx, check.Of(stage.Instance, stage.Boot, stage.ClientCSR, stage.Registered)...)).To(Succeed())
		env.Triggered("Node %s had UID %s, and the rebuilt host's has %s", old.Name, old.UID, second.Node().UID)

		env.By("following it until it is healthy, as an instance of its own")
		Expect(second.Await(ctx, newInstance(old))).To(Succeed())
		Expect(second.Await(ctx, check.Healthy()...)).To(Succeed())
		Expect(second.AwaitApprovals(ctx)).To(Succeed())

		env.By("holding, to see the Node kept")
		Expect(env.Settle(ctx, state.Existing(second.Node()), check.Of(stage.CloudProvider, stage.Ready, stage.Identity)...)).To(Succeed())
	},
}

// newInstance is the cloud-provider stage, and fails if the rebuilt host's Node has the providerID of the one that it replaces.
func newInstance(old *corev1.Node) check.Check {
	return check.Check{Stage: stage.CloudProvider, Judge: func(host state.Host) check.Verdict {
		v := check.Judge(stage.CloudProvider, host)
		if v.Status == check.Holds && host.Node.Spec.ProviderID == old.Spec.ProviderID {
			return check.NewFault("stale-provider-id", "the new Node has the providerID of the host that it replaces").
				Unmet(check.Terminal, old.Spec.ProviderID)
		}
		return v
	}}
}

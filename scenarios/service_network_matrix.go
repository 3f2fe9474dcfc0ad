package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// Each pair of a pod's network and a kind of Service takes a path of its own through the network
// plugin, and they have broken one at a time, on one node at a time.
var serviceNetworkMatrix = scenario.Scenario{
	ID:      "service-network-matrix",
	Claim:   "host-network and ordinary pods on every node reach the kubernetes Service, a pod-backed Service and a NodePort",
	Owner:   scenario.Networking,
	Impact:  scenario.Harmless,
	FailsAt: []stage.Stage{stage.ServiceNetwork, stage.DNS},
	BugSignatures: map[string][]result.Signature{
		"2113861": {{Stage: stage.ServiceNetwork, Code: "pod-cannot-reach-api-service"}},
	},
	Needs: []scenario.Need{scenario.PodServer},
	Takes: 2 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("starting a server, and requesting all three from two pods on every Linux node")
		requests, err := env.ProbeServices(ctx, env.LinuxNodes()...)
		if requests.Probed > 0 {
			env.Triggered("both kinds of pod made their requests on %d nodes", requests.Probed)
			env.Observe("%s", requests.Table)
		}
		Expect(err).To(Succeed())
	},
}

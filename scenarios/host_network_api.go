package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// Host-network pods, the machine-config daemon among them, reach the API through its Service.
// The path has broken on some nodes only, so every node is asked, and more than once.
var hostNetworkAPI = scenario.Scenario{
	ID:      "host-network-api",
	Claim:   "a host-network pod on every node reaches the kubernetes Service",
	Owner:   scenario.Networking,
	Impact:  scenario.Harmless,
	Tags:    []string{scenario.Core},
	FailsAt: []stage.Stage{stage.ServiceNetwork},
	BugSignatures: map[string][]result.Signature{
		"1881660": apiServiceLost(""),
	},
	Takes: time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("requesting the Service from every Linux node; any HTTP answer, 403 too, proves the path")
		requests, err := env.ProbeAPIService(ctx, env.LinuxNodes()...)
		if requests.Probed > 0 {
			env.Triggered("host-network pods on %d nodes requested %v", requests.Probed, requests.URLs)
			env.Observe("%s", requests.Table)
		}
		Expect(err).To(Succeed())
	},
}

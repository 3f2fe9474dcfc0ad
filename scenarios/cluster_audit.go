package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// An install can report success with a worker that never joined, or with a Ready node whose
// serving certificate was never issued. This is nodelife audit as a test.
var clusterAudit = scenario.Scenario{
	ID:      "cluster-audit",
	Claim:   "no node, Machine, CSR or pool is stuck",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.Harmless,
	FailsAt: append(check.JoinedStages(), stage.Drain, stage.Removed),
	Takes:   time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("judging every host and pool by the age of what is unmet")
		audited, err := env.Audit(ctx)
		if audited.Hosts > 0 {
			env.Triggered("judged %s", audited.Summary)
		}
		for _, caveat := range audited.Caveats {
			env.Observe("%s", caveat)
		}
		Expect(err).To(Succeed())

		// A node can look healthy in every object while the API server cannot reach its kubelet.
		env.By("reading a pod's log and running a command in it, on every Linux node")
		probed, err := env.ProbeStreams(ctx, env.LinuxNodes()...)
		env.Observe("logs and exec were tried on %d nodes", probed)
		Expect(err).To(Succeed())
	},
}

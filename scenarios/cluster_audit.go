package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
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
	Run: func(_ context.Context, env *scenario.Env) {
		By("judging every host and pool by the age of what is unmet")
		audited, err := env.Audit()
		if audited.Hosts > 0 {
			env.Triggered("judged %s", audited.Summary)
		}
		for _, caveat := range audited.Caveats {
			env.Observe("%s", caveat)
		}
		Expect(err).To(Succeed())
	},
}

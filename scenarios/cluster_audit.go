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

// An install can report success with a worker that never joined, or with a Ready node whose
// serving certificate was never issued. This is nodelife audit as a test.
var clusterAudit = spec.Scenario{
	ID:      "cluster-audit",
	Claim:   "no node, Machine, CSR or pool is stuck",
	Owner:   spec.CloudCompute,
	Impact:  spec.Harmless,
	FailsAt: append(node.Joined(), stage.Drain, stage.Removed),
	Takes:   time.Minute,
	Run: func(_ context.Context, env *spec.Env) {
		By("judging every host and pool by the age of what is unmet")
		report, err := env.Audit()
		if len(report.Hosts) > 0 {
			env.Triggered("judged %s", report.Summary())
		}
		for _, caveat := range report.Caveats() {
			env.Observe("%s", caveat)
		}
		Expect(err).To(Succeed())
	},
}

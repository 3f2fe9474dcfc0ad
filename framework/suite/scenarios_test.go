package suite_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/result"
)

// expectPass runs scenarios, of which each must pass with nothing unchecked, and must leave the cluster as it was.
func expectPass(t *testing.T, cluster *live.Cluster, args ...string) outcome {
	t.Helper()
	g, before := NewWithT(t), inventory(cluster)
	run := newCommand(t, cluster, append([]string{"run"}, args...)...).run()
	g.Expect(run.exit).To(Equal(result.ExitPassed))
	g.Expect(run.Scenarios).To(HaveEach(And(HaveField("Result", result.Passed), HaveField("Trigger", Not(BeEmpty())))))
	g.Expect(run.Unchecked).To(BeEmpty())
	g.Expect(inventory(cluster)).To(Equal(before))
	return run
}

func TestBuiltInScenariosPassAndLeaveNothing(t *testing.T) {
	t.Parallel()
	for _, id := range []string{
		"machineset-scale",
	} {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			expectPass(t, live.Start(t, live.Options{}), id)
		})
	}
}

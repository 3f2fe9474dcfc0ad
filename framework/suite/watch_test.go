package suite_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/result"
)

func TestAWatchPassesAHealthyRollout(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	watch := watchDuring(t, cluster, twoTicks, func() { cluster.Rollout(live.Person, "worker") })
	g.Expect(watch.exit).To(Equal(result.ExitPassed))
	for _, id := range []string{"watch-drains-first", "watch-max-unavailable", "watch-comes-back", "watch-updates"} {
		g.Expect(watch.scenario(id).Result).To(Equal(result.Passed), id)
	}
	g.Expect(watch.Unchecked).To(BeEmpty())
	g.Expect(cluster.Writes()).To(BeEmpty())
}

package attempt

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestScenariosThatBeginTogetherShareOnlyAFlawlessProbe(t *testing.T) {
	nodes := []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{UID: "a"}}, {ObjectMeta: metav1.ObjectMeta{UID: "b"}}}
	for name, c := range map[string]struct {
		flawless bool
		after    time.Duration
		nodes    []*corev1.Node
		probes   int32
	}{
		"together":       {true, time.Second, nodes, 1},
		"with a flaw":    {false, time.Second, nodes, 2},
		"of other nodes": {true, time.Second, nodes[1:], 2},
		"later":          {true, time.Hour, nodes, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			var baseline Baseline
			var probes atomic.Int32
			probe := func() bool {
				probes.Add(1)
				time.Sleep(time.Minute)
				return c.flawless
			}
			go baseline.share(t.Context(), nodes, probe)
			time.Sleep(c.after)
			baseline.share(t.Context(), c.nodes, probe)
			if probes.Load() != c.probes {
				t.Errorf("%s: got %d probes, want %d", name, probes.Load(), c.probes)
			}
		})
	}
}

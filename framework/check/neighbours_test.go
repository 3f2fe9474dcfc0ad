package check_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/check"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// Each excuse stands beside its twin: the same surroundings with a real fault, or the same fault with no evidence.
func TestWhatANeighbourExplains(t *testing.T) {
	type change func(*state.Cluster)
	ours, other := st.NodeName(1), st.NodeName(2)
	cordon := func(node, by string) change {
		return func(c *state.Cluster) { st.CordonWith(c.Nodes[node], by, time.Minute) }
	}
	var (
		awaitsConfig change = func(c *state.Cluster) {
			delete(c.Nodes[ours].Annotations, state.DesiredConfig)
			c.Nodes[ours].Annotations[state.ConfigState] = "Degraded"
		}
		lostConfig change = func(c *state.Cluster) { c.Nodes[ours].Annotations = map[string]string{state.ConfigState: "Degraded"} }
		paused     change = func(c *state.Cluster) { c.Pools["worker"].Spec.Paused = true }
		unsettled  change = func(c *state.Cluster) { st.Turn(c.Pools["worker"], time.Minute, mcfgv1.MachineConfigPoolUpdating) }
		notReady   change = func(c *state.Cluster) { st.SetReady(c.Nodes[ours], corev1.ConditionFalse, time.Minute) }
		roomy      change = func(c *state.Cluster) { c.Pools["worker"].Spec.MaxUnavailable = new(intstr.FromInt32(2)) }
		untraced   change = func(c *state.Cluster) { st.Cordon(c.Nodes[ours], time.Minute) }
	)
	ready, workload, config := check.Strictly(stage.Ready)[0], check.Strictly(stage.Workload)[0], check.Strictly(stage.MachineConfig)[0]
	pool := check.Check{Stage: stage.MachineConfig, Judge: check.PoolAndOperator}
	for name, c := range map[string]struct {
		check     check.Check
		changes   []change
		scheduled bool
		// excuse is empty where the product is to blame.
		excuse string
	}{
		"cordoned by a colleague":            {check: ready, changes: []change{cordon(ours, "oc")}, excuse: "cordoned with oc"},
		"cordoned by the operator":           {check: ready, changes: []change{cordon(ours, "machine-config-controller")}},
		"cordoned by nobody known":           {check: ready, changes: []change{untraced}},
		"cordoned by a colleague, and down":  {check: ready, changes: []change{cordon(ours, "oc"), notReady}},
		"a pod that a cordon keeps off":      {check: workload, changes: []change{cordon(ours, "oc")}, excuse: "cordoned with oc"},
		"a pod that was placed all the same": {check: workload, changes: []change{cordon(ours, "oc")}, scheduled: true},
		"no config beside a cordoned worker": {
			check: config, changes: []change{awaitsConfig, cordon(other, "oc")}, excuse: other + " was cordoned",
		},
		"no config with room beside a cordon": {check: config, changes: []change{awaitsConfig, cordon(other, "oc"), roomy}},
		"no config with nothing in the way":   {check: config, changes: []change{awaitsConfig}},
		"no config beside the operator's own": {
			check: config, changes: []change{awaitsConfig, cordon(other, "machine-config-controller")},
		},
		"a lost config beside a cordon":  {check: config, changes: []change{lostConfig, cordon(other, "oc")}},
		"no config in a paused pool":     {check: config, changes: []change{awaitsConfig, paused}, excuse: "pool worker is paused"},
		"a lost config in a paused pool": {check: config, changes: []change{lostConfig, paused}},
		"an unsettled pool beside a cordon": {
			check: pool, changes: []change{unsettled, cordon(other, "oc")}, excuse: other + " was cordoned",
		},
		"an unsettled pool with no reason why": {check: pool, changes: []change{unsettled}},
	} {
		t.Run(name, func(t *testing.T) {
			g, cluster := NewWithT(t), st.Healthy(3)
			cluster.Taken = time.Time{}
			for _, change := range c.changes {
				change(cluster)
			}
			host := cluster.Find(state.Named(ours))
			host.Seen = state.Observations{Workload: &state.Observed[probed.Workload]{Value: probed.Workload{Scheduled: c.scheduled}}}
			verdict := check.AmongNeighbours(c.check).Judge(host)
			if c.excuse == "" {
				g.Expect(verdict).To(Equal(c.check.Judge(host)))
				g.Expect(verdict.Status).To(BeElementOf(check.Waiting, check.Blocked))
				return
			}
			g.Expect(verdict.Status).To(Equal(check.Unknown))
			g.Expect(strings.Join(verdict.Details, "\n")).To(ContainSubstring(c.excuse))
		})
	}
}

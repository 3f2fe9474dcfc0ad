package wait

import (
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// failsAfter returns how long a wait for the first worker takes to fail. Later, if set, changes the cluster after 15 minutes.
func failsAfter(t *testing.T, c *state.Cluster, given Timeouts, wanted check.Check, later func(*state.Cluster)) (took time.Duration) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		c.Taken = time.Time{}
		line := timeline.New(c)
		if later != nil {
			defer time.AfterFunc(15*time.Minute, func() { line.Update(later) }).Stop()
		}
		waiter := Waiter{Timeline: line, Timeouts: DefaultTimeouts(platform.Traits{}), MetalTimeouts: MetalTimeouts(given)}
		start := time.Now()
		_, err := waiter.Quiet().Await(t.Context(), Request{Target: state.Existing(c.Nodes[st.NodeName(1)]), Checks: []check.Check{wanted}})
		if err == nil {
			t.Error("the wait passed")
		}
		took = time.Since(start)
	})
	return took
}

func TestAnUpdateGetsTheTimeOfItsReboot(t *testing.T) {
	endUpdate := func(c *state.Cluster) {
		annotations := c.Nodes[st.NodeName(1)].Annotations
		annotations[state.CurrentConfig], annotations[state.ConfigState] = "next", "Done"
	}
	for name, test := range map[string]struct {
		updating bool
		later    func(*state.Cluster)
		want     time.Duration
	}{
		"a node that is just down":                         {want: 10 * time.Minute},
		"a node that is down in an update":                 {updating: true, want: 30 * time.Minute},
		"what follows a slow update has its whole timeout": {updating: true, later: endUpdate, want: 25 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			c := st.Healthy(3)
			node := c.Nodes[st.NodeName(1)]
			st.SetReady(node, corev1.ConditionFalse, 0)
			if test.updating {
				node.Annotations[state.DesiredConfig], node.Annotations[state.ConfigState] = "next", "Working"
			}
			if took := failsAfter(t, c, nil, check.Of(stage.Ready)[0], test.later); took != test.want {
				t.Errorf("failed after %s, want %s", took, test.want)
			}
		})
	}
}

func TestEachHostHasItsOwnTimeouts(t *testing.T) {
	ofType := func(instanceType string) func(*state.Cluster) {
		return func(c *state.Cluster) {
			c.Machines[st.MachineName(1)].Labels = map[string]string{"machine.openshift.io/instance-type": instanceType}
		}
	}
	nodeSaysMetal := func(c *state.Cluster) {
		c.Nodes[st.NodeName(1)].Labels[corev1.LabelInstanceTypeStable] = "c7i.metal-24xl"
	}
	loseMachine := func(c *state.Cluster) { delete(c.Machines, st.MachineName(1)) }
	for name, test := range map[string]struct {
		first, later func(*state.Cluster)
		given        Timeouts
		want         time.Duration
	}{
		"a VM":                          {first: ofType("m6i.xlarge"), want: 20 * time.Minute},
		"a metal instance":              {first: ofType("m5.metal"), want: time.Hour},
		"only its Node says so":         {first: nodeSaysMetal, want: time.Hour},
		"its type shows late":           {first: ofType(""), later: ofType("m5.metal"), want: time.Hour},
		"its Machine goes meanwhile":    {first: ofType("m5.metal"), later: loseMachine, want: time.Hour},
		"the user's timeout still wins": {first: ofType("m5.metal"), given: Timeouts{stage.Boot: 20 * time.Minute}, want: 20 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			c := st.Healthy(3)
			test.first(c)
			reboot := check.NewBoot(c.Nodes[st.NodeName(1)].Status.NodeInfo.BootID)
			if took := failsAfter(t, c, test.given, reboot, test.later); took != test.want {
				t.Errorf("failed after %s, want %s", took, test.want)
			}
		})
	}
}

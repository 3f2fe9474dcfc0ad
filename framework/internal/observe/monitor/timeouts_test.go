package monitor_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/state"
)

func TestSlowHosts(t *testing.T) {
	// A single node is Ready while it pulls the OS image, and again while the controller waits for its own old lease.
	singleNode := func(afterReboot time.Duration) func(*world) {
		return func(w *world) {
			w.annotate(2, state.MCOPrefix+"controlPlaneTopology", "SingleReplica")
			w.render()
			w.choose(2)
			w.pass(6 * time.Minute)
			w.comeUp(2)
			w.pass(afterReboot)
			w.finish(2)
			w.settlePool()
		}
	}
	ofType := func(instanceType string) func(*world) {
		return func(w *world) {
			w.edit(2, func(node *corev1.Node) { node.Labels[corev1.LabelInstanceTypeStable] = instanceType })
		}
	}
	slowReboot := func(w *world) {
		w.render()
		w.choose(2)
		w.drain(time.Minute, 2)
		w.goDown(2)
		w.pass(25 * time.Minute)
		w.comeUp(2)
		w.finish(2)
	}
	tell(t, map[string]story{
		"a single node's update":       {nil, singleNode(6 * time.Minute), ""},
		"one that does not end":        {nil, singleNode(25 * time.Minute), "updates at machine-config on node-2"},
		"a metal instance's reboot":    {ofType("m5.metal"), slowReboot, ""},
		"a VM that takes just as long": {ofType("m6i.xlarge"), slowReboot, "comes-back at boot on node-2"},
	})
}

func TestAnOutagesAftermathUsesNoGrace(t *testing.T) {
	blockedFor := func(outage, then time.Duration) func(*world) {
		return func(w *world) {
			w.render()
			w.choose(2)
			w.annotate(2, state.ConfigState, "Unreconcilable")
			w.pass(time.Minute)
			w.unseen(func() { w.pass(outage) })
			w.pass(then)
			w.finish(2)
		}
	}
	tell(t, map[string]story{
		"after an outage":      {nil, blockedFor(12*time.Second, 2*time.Minute), ""},
		"long after an outage": {nil, blockedFor(12*time.Second, 4*time.Minute), "updates at machine-config on node-2"},
		"after a blink":        {nil, blockedFor(time.Second, 2*time.Minute), "updates at machine-config on node-2"},
	})
}

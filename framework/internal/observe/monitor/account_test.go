package monitor_test

import (
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

const controller = "machine-config-controller"

func TestADeletionExcusesOnlyWhatCameAfterIt(t *testing.T) {
	checked := func(w *world) { w.addHealthCheck(5 * time.Minute) }
	bricked := func(w *world) { w.render(); w.choose(1); w.drain(time.Minute, 1); w.goDown(1); w.pass(5 * time.Minute) }
	unjoined := func(w *world) { w.addMachine(4); w.pass(6 * time.Minute) }
	gone := func(w *world) { w.deleteMachine(4); w.send(state.Machines, w.machines[4], true) }
	tell(t, map[string]story{
		"a health check replaces a bricked node": {checked, func(w *world) { bricked(w); w.clearAway(1) }, "comes-back at boot on node-1"},
		"a scale-down takes it":                  {checked, func(w *world) { bricked(w); w.remove(1) }, "comes-back unchecked"},
		"nothing says who took it": {
			nil, func(w *world) { bricked(w); w.clearAway(1) }, "not-removed untested, comes-back unchecked",
		},
		"a health check replaces a new host": {checked, func(w *world) { unjoined(w); gone(w) }, "joins at boot on machine-4"},
		"the autoscaler gives up on one": {nil, func(w *world) {
			unjoined(w)
			w.editMachine(4, func(machine *machinev1.Machine) {
				machine.Annotations = map[string]string{"machine.openshift.io/delete-machine": "now"}
				wrote(machine, "cluster-autoscaler", "f:metadata", "f:annotations", "f:machine.openshift.io/delete-machine")
			})
			w.scaleDown("")
			gone(w)
		}, "joins at boot on machine-4"},
		"a spot instance never joins": {checked, func(w *world) {
			unjoined(w)
			w.machines[4].Labels["machine.openshift.io/interruptible-instance"] = ""
			gone(w)
		}, "joins at boot on machine-4"},
		"a Node registers as its Machine goes": {nil, func(w *world) {
			w.addMachine(4)
			w.scaleDown("oc")
			w.deleteMachine(4)
			w.register(4)
			delete(w.nodes[4].Annotations, state.MachineAnnotation)
			w.edit(4, func(*corev1.Node) {})
			w.send(state.Machines, w.machines[4], true)
			w.send(state.Nodes, w.nodes[4], true)
		}, "joins unchecked"},
		"a MachineSet has made a Machine too many after an outage": {
			func(w *world) { w.replicas(len(w.machines)) },
			func(w *world) { w.unseen(func() {}); w.addMachine(4); gone(w) }, "joins unchecked",
		},
		"it has done so for no reason": {
			func(w *world) { w.replicas(len(w.machines)) }, func(w *world) { w.addMachine(4); gone(w) },
			"not-removed untested, joins unchecked",
		},
		"nothing says who took a Machine that its MachineSet needs": {
			func(w *world) { w.replicas(len(w.machines) + 1) }, func(w *world) { w.addMachine(4); gone(w) },
			"not-removed untested, joins unchecked",
		},
		"a late scale-down is used up too": {nil, func(w *world) {
			w.deleteMachine(2)
			w.remove(2)
			w.clearAway(3)
		}, "not-removed untested"},
		"a health check replaces a dead node": {
			checked, func(w *world) { w.goDown(2); w.pass(5 * time.Minute); w.clearAway(2) },
			"stays-ready at ready on node-2, comes-back at ready on node-2",
		},
		"it replaces one that a person took down": {
			checked, func(w *world) { w.cordon(2, "oc"); w.goDown(2); w.pass(5 * time.Minute); w.clearAway(2) }, "",
		},
		"it replaces one that was down before": {
			func(w *world) { checked(w); w.goDown(2) }, func(w *world) { w.pass(5 * time.Minute); w.clearAway(2) }, "",
		},
		"a cloud controller deletes a Node at once": {nil, func(w *world) {
			w.setReady(2, corev1.ConditionUnknown)
			w.pass(time.Second)
			w.send(state.Nodes, w.nodes[2], true)
		}, "stays-ready at ready on node-2, comes-back at ready on node-2, not-removed at removed on node-2"},
		"a health check answers its deletion": {checked, func(w *world) {
			w.send(state.Nodes, w.nodes[2], true)
			w.deleteMachine(2)
			w.send(state.Machines, w.machines[2], true)
		}, "not-removed untested"},
		"a reboot just before a scale-down": {nil, func(w *world) {
			w.edit(2, func(node *corev1.Node) { node.Status.NodeInfo.BootID += "+" })
			w.remove(2)
		}, "not-rebooted at identity on node-2"},
		"its cordon is heard of first": {nil, func(w *world) {
			w.cordon(2, "machine-controller-manager")
			w.pass(time.Second)
			w.remove(2)
		}, ""},
		"its whole removal is heard of first": {checked, func(w *world) {
			w.scaleDown("oc")
			w.cordon(2, "machine-controller-manager")
			w.send(state.Nodes, w.nodes[2], true)
			w.deleteMachine(2)
			w.vanish(2)
		}, ""},
		"a Ready Node is deleted":      {nil, func(w *world) { w.send(state.Nodes, w.nodes[2], true) }, "not-removed untested"},
		"a healthy Machine is deleted": {checked, func(w *world) { w.clearAway(2) }, "not-removed untested"},
		"one scale-down takes two":     {nil, func(w *world) { w.remove(2); w.clearAway(3) }, "not-removed untested"},
		"the product scales down": {
			nil, func(w *world) { w.scaleDown("machineset-controller"); w.clearAway(2) }, "not-removed at removed on node-2",
		},
		"a scale-down to zero":         {nil, func(w *world) { w.scaleDown(""); w.clearAway(2) }, ""},
		"the scale-down is heard late": {nil, func(w *world) { w.deleteMachine(2); w.pass(3 * time.Second); w.remove(2) }, ""},
		"the autoscaler removes it": {
			nil, func(w *world) { w.taint(2, facts.AutoscalerRemovalTaint, "cluster-autoscaler"); w.clearAway(2) }, "",
		},
		"the product borrows the autoscaler's taint": {
			nil, func(w *world) { w.taint(2, facts.AutoscalerRemovalTaint, controller); w.goDown(2); w.comeUp(2) },
			"not-rebooted at identity on node-2, stays-schedulable at workload on node-2",
		},
		"a remediation reboots a node that had failed": {nil, func(w *world) {
			w.goDown(2)
			w.taint(2, "remediation.medik8s.io/self-node-remediation", "manager")
			w.comeUp(2)
		}, "stays-ready at ready on node-2"},
		"a person cordons a node that had failed": {nil, func(w *world) {
			w.goDown(2)
			w.cordon(2, "oc")
			w.comeUp(2)
		}, "stays-ready at ready on node-2"},
		"a cordon is lifted before the node is back": {nil, func(w *world) {
			w.cordon(2, "oc")
			w.goDown(2)
			w.uncordon(2)
			w.comeUp(2)
		}, ""},
	})
}

func TestARemovalByClusterAPI(t *testing.T) {
	hosted := func(w *world) {
		w.send(state.Machines, w.machines[2], true)
		w.edit(2, func(node *corev1.Node) {
			delete(node.Annotations, state.MachineAnnotation)
			node.Annotations[state.ClusterAPIMachineAnnotation] = "a-machine"
		})
	}
	removedBy := func(writer string) func(*world) {
		return func(w *world) {
			w.cordon(2, writer)
			w.goDown(2)
			w.send(state.Nodes, w.nodes[2], true)
		}
	}
	tell(t, map[string]story{
		"under its old name": {hosted, removedBy("cluster-api-controller-manager"), ""},
		"under its new name": {hosted, removedBy("manager"), ""},
		"another controller cordons its node": {
			hosted, func(w *world) { w.cordon(2, controller); w.uncordon(2) }, "stays-schedulable at drain on node-2",
		},
	})
}

func TestWhatIsAtRest(t *testing.T) {
	const stalled = "rolls-out at machine-config on pool worker"
	cannotRender := func(w *world) {
		w.editPool(func(pool *mcfgv1.MachineConfigPool) {
			statetest.Turn(pool, statetest.Now.Sub(w.now), mcfgv1.MachineConfigPoolUpdated, mcfgv1.MachineConfigPoolRenderDegraded)
		})
	}
	infra := func(w *world) { w.send(state.Pools, statetest.Pool("infra", 0), false) }
	movedBy := func(writer string) func(*world) {
		return func(w *world) {
			w.edit(2, func(node *corev1.Node) {
				node.Labels[state.RolePrefix+"infra"] = ""
				wrote(node, writer, "f:metadata", "f:labels", "f:"+state.RolePrefix+"infra")
			})
			w.annotate(2, state.DesiredConfig, state.PoolTarget(statetest.Pool("infra", 1)))
			w.finish(2)
			w.send(state.Pools, statetest.Pool("infra", 1), false)
		}
	}
	anHour := func(w *world) { w.pass(time.Hour) }
	degrade := func(w *world) { w.annotate(2, state.ConfigState, "Degraded") }
	tell(t, map[string]story{
		"a rollout never starts":       {nil, func(w *world) { w.render(); anHour(w) }, stalled},
		"it had not started before":    {(*world).render, anHour, stalled},
		"a rollout stops half-way":     {nil, func(w *world) { w.render(); w.update(1); anHour(w) }, stalled},
		"the pool never says Updated":  {nil, func(w *world) { w.render(); w.update(1); w.update(2); w.update(3); anHour(w) }, stalled},
		"a person has paused the pool": {nil, func(w *world) { w.pause("oc"); w.render(); anHour(w) }, ""},
		"the product has paused it": {
			nil, func(w *world) { w.pause(controller); w.render(); anHour(w) }, "keeps-config at machine-config on pool worker",
		},
		"a cordon uses up the limit": {nil, func(w *world) { w.cordon(1, "oc"); w.render(); anHour(w) }, ""},
		"a cordon leaves room":       {nil, func(w *world) { w.allow(2); w.cordon(1, "oc"); w.render(); anHour(w) }, stalled},

		"a render without a reason": {nil, func(w *world) { w.renderAnew(); w.update(1) }, "keeps-config untested"},
		"a person moves a node":     {infra, movedBy("kubectl-label"), ""},
		"the product moves one":     {infra, movedBy(controller), "keeps-config at machine-config on node-2"},
		"a queued node is tainted":  {nil, func(w *world) { w.render(); w.taint(1, "UpdateInProgress", controller); w.update(1) }, ""},
		"in the write that chooses it": {nil, func(w *world) {
			w.render()
			w.pass(time.Minute)
			w.nodes[1].Annotations[state.DesiredConfig] = w.pool.Spec.Configuration.Name
			w.taint(1, "UpdateInProgress", controller)
			w.update(1)
		}, ""},
		"one is tainted with no rollout": {
			nil, func(w *world) { w.taint(1, "UpdateInProgress", controller) }, "stays-schedulable at workload on node-1",
		},

		"a pool cannot render": {nil, func(w *world) { cannotRender(w); anHour(w) }, stalled},
		"nor could it before":  {cannotRender, anHour, ""},
		"a person's config is why": {nil, func(w *world) {
			w.writeConfig("50-own", "oc")
			cannotRender(w)
			anHour(w)
		}, "rolls-out untested"},
		"a generated config is why": {nil, func(w *world) {
			w.writeConfig("00-worker", controller)
			cannotRender(w)
			anHour(w)
		}, stalled},
		"a daemon becomes Degraded": {nil, degrade, "keeps-config at machine-config on node-2"},
		"it was Degraded before":    {degrade, anHour, ""},
		"a person is working on it": {nil, func(w *world) { w.cordon(2, "oc"); degrade(w) }, ""},
		"a config that no pool has": {nil, func(w *world) {
			w.annotate(2, state.DesiredConfig, "another")
			w.finish(2)
		}, "keeps-config at machine-config on node-2"},
		"the product writes a config": {nil, func(w *world) {
			w.writeConfig("50-stray", controller)
			w.renderAnew()
		}, "keeps-config at machine-config on pool worker"},
	})

	w := newWorld(t, 3, nil)
	w.render()
	if got := brief(w.end()); got != "rolls-out unchecked" {
		t.Errorf("a watch that ends before a rollout's timeout gave %q", got)
	}
}

func TestRebootsAreCounted(t *testing.T) {
	const twice, unexplained = "reboots-once at identity on node-1", "keeps-config untested"
	release := func(w *world) { w.writeConfig("00-worker", controller); w.renderAnew(); w.update(1) }
	upgrade := func(w *world) { w.version("4.21.0", false); release(w) }
	finish := func(w *world) {
		w.update(2)
		w.update(3)
		w.settlePool()
		w.version("4.21.0", true)
		w.pass(time.Minute)
	}
	tell(t, map[string]story{
		"once for an upgrade":          {nil, upgrade, ""},
		"the upgrade renders twice":    {nil, func(w *world) { upgrade(w); release(w) }, twice},
		"a person's config in between": {nil, func(w *world) { upgrade(w); w.render(); w.update(1) }, ""},
		"a rollout after the upgrade":  {nil, func(w *world) { upgrade(w); finish(w); release(w) }, unexplained},
		"a second upgrade":             {nil, func(w *world) { upgrade(w); w.version("4.22.0", false); release(w) }, ""},
		"two rollouts and no upgrade":  {nil, func(w *world) { release(w); release(w) }, unexplained},
		"twice, many hours apart":      {nil, func(w *world) { upgrade(w); w.pause("oc"); w.pass(5 * time.Hour); release(w) }, twice},
		"a reboot just after an update": {nil, func(w *world) {
			upgrade(w)
			w.goDown(1)
			w.comeUp(1)
		}, "not-rebooted at identity on node-1"},
		"a KubeletConfig in between": {nil, func(w *world) {
			upgrade(w)
			w.writeConfig("99-worker-generated-kubelet", controller)
			w.renderAnew()
			w.update(1)
		}, unexplained},
		"an outage keeps the version back": {nil, func(w *world) {
			w.writeConfig("00-worker", controller)
			w.renderAnew()
			w.unseen(func() { w.pass(time.Minute) })
			w.pass(3 * time.Second)
			w.version("4.21.0", false)
			w.update(1)
		}, ""},
		"twice for one config": {nil, func(w *world) {
			w.render()
			w.choose(1)
			w.drain(time.Minute, 1)
			for range 2 {
				w.goDown(1)
				w.comeUp(1)
			}
			w.finish(1)
		}, twice},
	})
}

func TestTaintsOfANewNode(t *testing.T) {
	const key = "example.com/agent-not-ready"
	joinsWith := func(by string, then func(*world)) func(*world) {
		return func(w *world) {
			w.addMachine(4)
			w.register(4)
			w.taint(4, key, by)
			w.setReady(4, corev1.ConditionTrue)
			w.recount()
			then(w)
			w.pass(time.Hour)
		}
	}
	lifted := func(w *world) { w.pass(time.Minute); w.uncordon(4) }
	listed := func(w *world) {
		w.editMachine(4, func(machine *machinev1.Machine) { machine.Spec.Taints = w.nodes[4].Spec.Taints })
	}
	stays := func(*world) {}
	tell(t, map[string]story{
		"the product's stays":     {nil, joinsWith(controller, stays), "stays-schedulable at workload on node-4"},
		"the product's is lifted": {nil, joinsWith(controller, lifted), ""},
		"its Machine's stays":     {nil, joinsWith("nodelink-controller", listed), ""},
		"a person's stays":        {nil, joinsWith("kubectl-taint", stays), ""},
	})
}

package suite_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/state"
)

// This file crosses each kind of change with each kind of node and each actor, for a run and for a watch.

// victim is the node that a change is made to.
type victim struct {
	*live.Cluster
	name string
}

func (v victim) taint(manager, key string) {
	v.Taint(manager, v.name, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
}

func (v victim) annotate(manager, key, value string) {
	v.EditNode(manager, v.name, func(node *corev1.Node) { node.Annotations[key] = value })
}

// change is made under a field manager if the API records one. If not, only what the actor did beforehand can tell whose it is.
type change struct {
	name    string
	written bool
	make    func(v victim, manager string)
}

var changes = []change{
	{"cordon", true, func(v victim, manager string) { v.Drain(manager, v.name); v.AwaitRest(); v.Uncordon(manager, v.name) }},
	{"drain", true, func(v victim, manager string) {
		config := v.Node(v.name).Annotations[state.CurrentConfig]
		v.annotate(manager, state.DesiredDrain, "drain-"+config)
		v.annotate(manager, state.DesiredDrain, "uncordon-"+config)
	}},
	{"taint", true, func(v victim, manager string) { v.taint(manager, "example.com/held") }},
	{"config", true, func(v victim, manager string) {
		role := "worker"
		if facts.IsControlPlane(v.Node(v.name)) {
			role = "master"
		}
		v.Rollout(manager, role)
	}},
	{"Machine deletion", true, func(v victim, manager string) {
		machine := v.MachineOf(v.name)
		clustertest.Edit(v.As(manager), machine, func(machine *machinev1.Machine) {
			metav1.SetMetaDataAnnotation(&machine.ObjectMeta, "machine.openshift.io/delete-machine", "true")
		})
		v.Delete(machine)
	}},
	{"Degraded", false, func(v victim, _ string) {
		v.annotate(live.MachineConfigDaemon, state.ConfigState, "Degraded")
		v.annotate(live.MachineConfigDaemon, state.ConfigState, "Done")
	}},
	{"reboot", false, func(v victim, _ string) { v.Reboot(v.name) }},
	{"lapse", false, func(v victim, _ string) { v.StopKubelet(v.name); v.AwaitRest(); v.RestartKubelet(v.name) }},
	{"Node deletion", false, func(v victim, _ string) { v.Terminate(v.name) }},
}

var (
	aFinding  = []int{result.ExitRegression}
	noFinding = []int{result.ExitPassed, result.ExitInconclusive}
	noVerdict = []int{result.ExitInconclusive}
)

// author is an actor, with the trace that it leaves.
type author struct {
	name, manager string
	// prepare comes before a change that is not written.
	prepare func(victim)
	// makes names the changes that such an actor makes. With none named, it makes all.
	makes []string
	exits []int
}

var authors = []author{
	{name: "the product", manager: live.MachineConfigController, prepare: func(victim) {}, exits: aFinding},
	{name: "a person", manager: live.Person, prepare: func(v victim) { v.Cordon(live.Person, v.name) }, exits: noFinding},
	{
		name: "an autoscaler", manager: "cluster-autoscaler",
		makes: []string{"cordon", "Machine deletion", "Node deletion"}, exits: noFinding,
		prepare: func(v victim) { v.taint("cluster-autoscaler", facts.AutoscalerRemovalTaint) },
	},
	{
		name: "a spot market", makes: []string{"Node deletion"}, exits: noFinding,
		prepare: func(v victim) {
			v.EditNode(live.NodelinkController, v.name, func(node *corev1.Node) {
				node.Labels["machine.openshift.io/interruptible-instance"] = ""
			})
		},
	},
	{
		name: "a remediation", manager: "manager", makes: []string{"reboot", "lapse", "Node deletion"}, exits: noFinding,
		prepare: func(v victim) { v.taint("manager", "remediation.medik8s.io/self-node-remediation") },
	},
	{name: "nobody on record", makes: []string{"cordon", "Machine deletion"}, exits: noVerdict},
}

// setting is a command with a kind of node. It calls act at the right moment.
type setting struct {
	name string
	run  func(t *testing.T, cluster *live.Cluster, act func(node string)) outcome
}

// duringAScaleTest acts once the new worker has settled, and before it is removed.
func duringAScaleTest(node int) func(*testing.T, *live.Cluster, func(string)) outcome {
	return func(t *testing.T, cluster *live.Cluster, act func(string)) outcome {
		t.Helper()
		return newCommand(t, cluster, "run", "machineset-scale").at("was approved with reason", func() { act(live.NodeName(node)) }).run()
	}
}

func underAWatch(node int) func(*testing.T, *live.Cluster, func(string)) outcome {
	return func(t *testing.T, cluster *live.Cluster, act func(string)) outcome {
		t.Helper()
		return watchDuring(t, cluster, twoTicks, func() { act(live.NodeName(node)) })
	}
}

// inAnotherLane changes the worker of machine-metadata, while machineset-scale runs beside that.
func inAnotherLane(t *testing.T, cluster *live.Cluster, act func(string)) outcome {
	t.Helper()
	run := newCommand(t, cluster, "run", "machineset-scale", "machine-metadata", "--parallel=2", "--max-extra-workers=2",
		"--timeout=workload=15s") // A worker that the product has tainted uses it up.
	return run.at("following the Node until it has both", func() {
		for _, node := range clustertest.List[*corev1.Node](cluster.Server) {
			if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return strings.HasSuffix(taint.Key, "-node") }) {
				act(node.Name)
			}
		}
	}).run()
}

var settings = []setting{
	{"run/control plane", duringAScaleTest(0)},
	{"run/another worker", duringAScaleTest(1)},
	{"run/worker under test", duringAScaleTest(3)},
	{"run/another lane's worker", inAnotherLane},
	{"watch/control plane", underAWatch(0)},
	{"watch/worker", underAWatch(1)},
}

func TestEveryChangeIsAccountedFor(t *testing.T) {
	t.Parallel()
	for _, where := range settings {
		for _, what := range changes {
			for _, who := range authors {
				if who.makes != nil && !slices.Contains(who.makes, what.name) {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s/%s", where.name, what.name, who.name), func(t *testing.T) {
					t.Parallel()
					cluster, changed := live.Start(t, live.Options{}), ""
					ended := where.run(t, cluster, func(node string) {
						changed = node
						if !what.written {
							who.prepare(victim{cluster, node})
						}
						what.make(victim{cluster, node}, who.manager)
						cluster.AwaitRest()
						if left := cluster.Node(node); left != nil && state.CordonedBy(left) == live.Person {
							cluster.Uncordon(live.Person, node)
						}
					})
					g := NewWithT(t)
					g.Expect(changed).NotTo(BeEmpty())
					g.Expect(ended.exit).To(BeElementOf(who.exits))
					g.Expect(ended.output).To(Or(ContainSubstring(changed), ContainSubstring("pool ")), "nothing may pass in silence")
				})
			}
		}
	}
}

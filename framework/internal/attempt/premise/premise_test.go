package premise_test

import (
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/private"
	st "github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/state"
)

func deleted(machine *machinev1.Machine) *machinev1.Machine {
	machine.DeletionTimestamp = new(st.Ago(time.Minute))
	return machine
}

func set(replicas int32, generation int64, scaledBy string) *machinev1.MachineSet {
	set := &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Name: "set", UID: "u", Generation: generation}}
	set.Spec.Replicas, set.Status.Replicas = &replicas, replicas
	st.Wrote(set, scaledBy, "f:spec", "f:replicas")
	return set
}

// Each excuse stands beside a twin that differs only in its evidence, and that must stay the product's.
func TestEachExcuseNeedsItsEvidence(t *testing.T) {
	rescaled := func(set *machinev1.MachineSet) *premise.Act {
		act, _ := premise.Rescaled("set", set, 1)
		return act
	}
	check := []machinev1.MachineHealthCheck{{Spec: machinev1.MachineHealthCheckSpec{
		UnhealthyConditions: []machinev1.UnhealthyCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}},
	}}}
	silentFor := func(d time.Duration) *corev1.Node {
		node := st.Node(1)
		st.SetReady(node, corev1.ConditionUnknown, d)
		return node
	}
	hooked := func(owner string) *machinev1.Machine {
		machine := deleted(st.Machine(1))
		machine.Spec.LifecycleHooks.PreDrain = []machinev1.LifecycleHook{{Name: "MigrateData", Owner: owner}}
		return machine
	}
	pinnedBy := func(writer string) *corev1.Node {
		node := st.Node(1)
		node.DeletionTimestamp, node.Finalizers = new(st.Ago(time.Minute)), []string{"example.com/storage"}
		st.Wrote(node, writer, "f:metadata", "f:finalizers", `v:"example.com/storage"`)
		return node
	}
	for says, c := range map[string]struct{ excused, twin *premise.Act }{
		"scaled to 0 with oc":      {rescaled(set(0, 3, "oc")), rescaled(set(1, 2, "nodelife"))},
		"MachineSet set":           {rescaled(nil), rescaled(set(1, 2, ""))},
		"nor a health check":       {premise.MachineDeleted(deleted(st.Joining(1, 3*time.Minute)), nil, check), premise.MachineDeleted(deleted(st.Joining(1, 12*time.Minute)), nil, check)},
		"neither the run":          {premise.MachineDeleted(deleted(st.Machine(1)), silentFor(time.Second), check), premise.MachineDeleted(deleted(st.Machine(1)), silentFor(time.Hour), check)},
		"while it was Ready":       {premise.NodeDeleted(st.Node(1), time.Minute), premise.NodeDeleted(silentFor(time.Minute), time.Minute)},
		"which no controller does": {premise.NodeDeleted(st.Node(1), time.Minute), premise.NodeDeleted(st.Node(1), time.Second)},
		"of storage-operator":      {premise.DrainHeld(hooked("storage-operator")), premise.DrainHeld(hooked(state.Domain))},
		"hook MigrateData":         {premise.RemovalHeld(state.Host{Machine: hooked("them")}), premise.RemovalHeld(state.Host{Machine: deleted(st.Machine(1))})},
		"added with vgmanager":     {premise.RemovalHeld(state.Host{Node: pinnedBy("vgmanager")}), premise.RemovalHeld(state.Host{Node: pinnedBy("nodelink-controller")})},
	} {
		t.Run(says, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(c.excused).To(HaveField("Detail", ContainSubstring(says)))
			g.Expect(c.twin).To(BeNil())
		})
	}
}

func TestWhyAnotherNodeLeft(t *testing.T) {
	type change func(*state.Cluster)
	name, machine := st.NodeName(1), st.MachineName(1)
	event := func(ago time.Duration) change {
		return func(c *state.Cluster) {
			st.SetReady(c.Nodes[name], corev1.ConditionUnknown, ago)
			private.Of(c).NotReadyEvents["uid-1"] = append(private.Of(c).NotReadyEvents["uid-1"], tracked.NotReadyEvent{Condition: state.ReadyCondition(c.Nodes[name])})
		}
	}
	var (
		spot    change = func(c *state.Cluster) { c.Machines[machine].Labels["machine.openshift.io/interruptible-instance"] = "" }
		tainted change = func(c *state.Cluster) {
			value := strconv.FormatInt(st.Ago(2*time.Minute).Unix(), 10)
			c.Nodes[name].Spec.Taints = []corev1.Taint{{Key: facts.AutoscalerRemovalTaint, Value: value, Effect: corev1.TaintEffectNoSchedule}}
		}
		machineGoes change = func(c *state.Cluster) {
			private.Of(c).DeletedMachines[machine] = deleted(c.Machines[machine])
			delete(c.Machines, machine)
		}
		nodeGoes change = func(c *state.Cluster) {
			private.Of(c).DeletedNodes = append(private.Of(c).DeletedNodes, c.Nodes[name])
			delete(c.Nodes, name)
		}
	)
	for title, c := range map[string]struct {
		changes []change
		set     *machinev1.MachineSet
		how     string
	}{
		"the autoscaler took it":                  {changes: []change{tainted, machineGoes, event(time.Second), nodeGoes}, how: "autoscaler"},
		"the autoscaler took it once it was down": {changes: []change{event(time.Hour), tainted, machineGoes, nodeGoes}},
		"the market took it":                      {changes: []change{spot, event(time.Hour), nodeGoes}, how: "spot"},
		"a spot worker's Machine went":            {changes: []change{spot, machineGoes, nodeGoes}, how: "spot"},
		"a running spot worker lost its Node":     {changes: []change{spot, nodeGoes}},
		"its set was scaled down":                 {changes: []change{machineGoes, nodeGoes}, set: set(1, 2, "oc"), how: "scaled down with oc"},
		"its set was scaled to zero":              {changes: []change{machineGoes, nodeGoes}, set: set(0, 2, ""), how: "scaled to zero"},
		"its set went to zero and back":           {changes: []change{machineGoes, nodeGoes}, set: set(2, 3, ""), how: "down and up again"},
		"its set was left alone":                  {changes: []change{machineGoes, nodeGoes}, set: set(2, 1, "")},
		"its set was scaled up":                   {changes: []change{machineGoes, nodeGoes}, set: set(3, 2, "oc")},
		"its set was scaled up twice":             {changes: []change{machineGoes, nodeGoes}, set: set(4, 3, "cluster-autoscaler")},
		"only its Node went in a scale-down":      {changes: []change{nodeGoes}, set: set(1, 2, "oc")},
		"nothing says why":                        {changes: []change{machineGoes, nodeGoes}},
	} {
		t.Run(title, func(t *testing.T) {
			g, cluster := NewWithT(t), st.Healthy(3)
			cluster.Machines[machine].Labels = map[string]string{state.MachineSetLabel: "set"}
			baseline, before := premise.Note(cluster), []machinev1.MachineSet{*set(2, 1, "openshift-install")}
			now := before
			if c.set != nil {
				now = []machinev1.MachineSet{*c.set}
			}
			for _, change := range c.changes {
				change(cluster)
			}
			how := baseline.Removal(cluster, st.Node(1), premise.Shrunk(before, now))
			g.Expect(how).To(ContainSubstring(c.how))
			g.Expect(how == "").To(Equal(c.how == ""), how)
		})
	}
}

func TestOnlyWorkDuringTheScenarioExplainsAReboot(t *testing.T) {
	g, c, node := NewWithT(t), st.Healthy(3), st.Node(1)
	private.Of(c).Cordons[node.UID], private.Of(c).Renders["worker"] = tracked.Cordon{By: "oc", Lifted: time.Now().Add(-time.Minute)}, 3
	baseline := premise.Note(c)
	private.Of(c).Cordons[st.Node(2).UID] = tracked.Cordon{By: "oc"}
	private.Of(c).Renders["master"]++
	g.Expect(baseline.Maintenance(c, node)).To(BeNil())

	private.Of(c).Renders["worker"]++
	c.Pools["worker"].Spec.Configuration.Name = "next"
	g.Expect(baseline.Maintenance(c, node)).To(BeNil(), "the new config has not reached the node")
	c.Nodes[node.Name].Annotations[state.DesiredConfig] = "next"
	g.Expect(baseline.Maintenance(c, node)).To(HaveField("What", ContainSubstring("changed the config")))
	private.Of(c).Cordons[node.UID] = tracked.Cordon{By: "oc", Lifted: time.Now().Add(time.Second)}
	g.Expect(baseline.Maintenance(c, node)).To(HaveField("Detail", ContainSubstring("cordoned with oc")))
}

func TestAnActThatAnswersALapseDoesNotExplainIt(t *testing.T) {
	for lapsed, explained := range map[time.Duration]bool{time.Second: true, time.Hour: false} {
		g, c, node := NewWithT(t), st.Healthy(3), st.Node(1)
		baseline := premise.Note(c)
		private.Of(c).NotReadyEvents[node.UID] = []tracked.NotReadyEvent{{Condition: corev1.NodeCondition{LastTransitionTime: st.Ago(lapsed)}}}
		private.Of(c).Cordons[node.UID] = tracked.Cordon{By: "oc", Began: st.Ago(time.Minute).Time}
		deleted(c.Machines[st.MachineName(1)])
		machine, _ := baseline.HealthyWhenDeleted(c, node)
		g.Expect([]bool{baseline.Maintenance(c, node) != nil, machine != nil}).To(HaveEach(explained))
	}
}

package scenarios

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/state"
)

// departure is Machine m with its Node and two pods, beside Machine other, for a test to move along.
type departure struct {
	cluster *state.Cluster
	machine *machinev1.Machine
	node    *corev1.Node
	staying []string
}

type departureStep func(*departure)

func (d *departure) deleteMachine() {
	d.machine.DeletionTimestamp, d.machine.Status.Phase = &metav1.Time{}, new(machinev1.PhaseDeleting)
}
func (d *departure) hook()          { d.set(machinev1.MachineDrainable, corev1.ConditionFalse) }
func (d *departure) drain()         { d.set(machinev1.MachineDrained, corev1.ConditionTrue) }
func (d *departure) cordon()        { d.node.Spec.Unschedulable = true }
func (d *departure) evictFree()     { d.staying = state.Missing(d.staying, []string{"free"}) }
func (d *departure) evictAll()      { d.staying = nil }
func (d *departure) removeMachine() { delete(d.cluster.Machines, "m") }
func (d *departure) removeOther()   { delete(d.cluster.Machines, "other") }
func (d *departure) removeNode()    { delete(d.cluster.Nodes, "n") }
func (d *departure) pinNode() {
	d.node.DeletionTimestamp, d.node.Finalizers = &metav1.Time{}, []string{"x"}
}

func (d *departure) replaceNode() {
	d.cluster.Nodes["n"] = &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: "n", UID: "2", Annotations: map[string]string{state.MachineAnnotation: "ns/other"},
	}}
}

func (d *departure) set(kind machinev1.ConditionType, status corev1.ConditionStatus) {
	d.machine.Status.Conditions = append(d.machine.Status.Conditions, machinev1.Condition{Type: kind, Status: status})
}

func intoPhase(phase, message string) departureStep {
	return func(d *departure) { d.machine.Status.Phase, d.machine.Status.ErrorMessage = &phase, &message }
}

func judgeDeparture(judged check.Check, steps []departureStep) check.Verdict {
	d := &departure{
		cluster: state.New(configv1.AWSPlatformType), staying: []string{"protected", "free"},
		machine: &machinev1.Machine{
			ObjectMeta: metav1.ObjectMeta{Name: "m"}, Status: machinev1.MachineStatus{Phase: new(machinev1.PhaseRunning)},
		},
		node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", UID: "1"}},
	}
	d.cluster.Nodes["n"], d.cluster.Machines["m"], d.cluster.Machines["other"] = d.node, d.machine, &machinev1.Machine{}
	for _, step := range steps {
		step(d)
	}
	host := d.cluster.Find(state.Existing(d.node))
	return given(judged, host, state.Observed[[]string]{Value: d.staying})
}

func TestChecksOfAMachinesEnd(t *testing.T) {
	type steps = []departureStep
	deleted, hooked, drained := (*departure).deleteMachine, (*departure).hook, (*departure).drain
	evictFree, evictAll, machineGone := (*departure).evictFree, (*departure).evictAll, (*departure).removeMachine
	protected := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "protected"}}
	free := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "free"}}
	chosen, hook, budget := chosen("m", "other", annotatedSpared), heldByHook("m", free), heldByBudget("m", protected, free)
	gone := check.Gone("m", &corev1.Node{ObjectMeta: metav1.ObjectMeta{UID: "1"}})
	lost, bad := failedForLostInstance("m"), failedForBadSpec("m")
	for _, test := range []struct {
		name  string
		check check.Check
		steps steps
		want  check.Status
		cause string
	}{
		{"nothing chosen", chosen, nil, check.Blocked, "is not being deleted"},
		{"the victim chosen", chosen, steps{deleted}, check.Holds, ""},
		{"the victim already gone", chosen, steps{machineGone}, check.Holds, ""},
		{"both chosen", chosen, steps{deleted, (*departure).removeOther}, check.Terminal, "should have stayed"},

		{"no deletion to drain for", check.Drained("m"), nil, check.Blocked, "not being deleted"},
		{"draining a dead node", check.Drained("m"), steps{deleted}, check.Waiting, "not Ready"},
		{"drained", check.Drained("m"), steps{deleted, drained}, check.Holds, ""},
		{"a pod passed over", noneStaying(), steps{evictFree}, check.Terminal, "without evicting"},
		{"every pod evicted", noneStaying(), steps{evictAll}, check.Holds, ""},

		{"a hook before the deletion", hook, steps{hooked}, check.Waiting, "does not say"},
		{"a hook that holds", hook, steps{deleted, hooked}, check.Holds, ""},
		{"a cordon under a hook", hook, steps{deleted, hooked, (*departure).cordon}, check.Terminal, "in spite of"},
		{"a drain under a hook", hook, steps{deleted, hooked, (*departure).cordon, evictFree}, check.Terminal, "in spite of"},
		{"a pod gone with no drain", hook, steps{deleted, hooked, evictFree}, check.Blocked, "somebody else removed"},
		{"a Machine gone under a hook", hook, steps{machineGone}, check.Terminal, "in spite of"},

		{"no eviction tried", budget, steps{deleted}, check.Waiting, "nothing protects"},
		{"a budget that holds", budget, steps{deleted, evictFree}, check.Holds, ""},
		{"a budget ignored", budget, steps{deleted, evictAll}, check.Terminal, "in spite of"},
		{"a budget given up on", budget, steps{deleted, evictFree, drained}, check.Terminal, "still on the node"},

		{"a Machine that outlives its Node", gone, steps{(*departure).removeNode}, check.Waiting, "Machine is still there"},
		{"a Node that outlives its Machine", gone, steps{machineGone}, check.Waiting, "Node is still there"},
		{"a pinned Node", gone, steps{machineGone, (*departure).pinNode}, check.Blocked, "finalizer"},
		{"a replacement under the same name", gone, steps{machineGone, (*departure).replaceNode}, check.Holds, ""},

		{"Running with no instance", lost, nil, check.Waiting, "has not failed"},
		{"Failed with a message", lost, steps{intoPhase(machinev1.PhaseFailed, "gone")}, check.Holds, ""},
		{"Failed with none", lost, steps{intoPhase(machinev1.PhaseFailed, "")}, check.Terminal, "without saying why"},
		{"deleted by another", lost, steps{deleted}, check.Terminal, "something deleted"},
		{"a bad spec retried", bad, steps{intoPhase(machinev1.PhaseProvisioning, "")}, check.Waiting, "has not failed"},
		{"a bad spec provisioned", bad, steps{intoPhase(machinev1.PhaseProvisioned, "")}, check.Terminal, "was given an instance"},
		{"a bad spec failed", bad, steps{intoPhase(machinev1.PhaseFailed, "template not found")}, check.Holds, ""},
		{"a bad spec out of quota", bad, steps{intoPhase(machinev1.PhaseFailed, "over quota")}, check.Terminal, "out of quota"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := judgeDeparture(test.check, test.steps); got.Status != test.want || !strings.Contains(got.Cause, test.cause) {
				t.Errorf("got %+v, want status %d and a cause with %q", got, test.want, test.cause)
			}
		})
	}
}

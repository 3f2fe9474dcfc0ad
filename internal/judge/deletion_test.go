package judge

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/internal/state"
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

func judgeDeparture(check Check, steps []departureStep) Verdict {
	d := &departure{
		cluster: state.New(configv1.AWSPlatformType), staying: []string{"protected", "free"},
		machine: &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "m"}, Status: machinev1.MachineStatus{Phase: new(machinev1.PhaseRunning)}},
		node:    &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", UID: "1"}},
	}
	d.cluster.Nodes["n"], d.cluster.Machines["m"], d.cluster.Machines["other"] = d.node, d.machine, &machinev1.Machine{}
	for _, step := range steps {
		step(d)
	}
	host := d.cluster.Find(state.Existing(d.node))
	host.Seen.Evictions = &state.Observed[[]string]{Value: d.staying}
	return check.Judge(host)
}

func TestChecksOfAMachinesEnd(t *testing.T) {
	type steps = []departureStep
	deleted, hooked, drained := (*departure).deleteMachine, (*departure).hook, (*departure).drain
	evictFree, evictAll, machineGone := (*departure).evictFree, (*departure).evictAll, (*departure).removeMachine
	chosen, hook, budget := Chosen("m", "other"), HeldByHook("m", "free"), HeldByBudget("m", "protected")
	gone := Gone("m", &corev1.Node{ObjectMeta: metav1.ObjectMeta{UID: "1"}})
	lost, bad := FailedForLostInstance("m"), FailedForBadSpec("m")
	for _, test := range []struct {
		name  string
		check Check
		steps steps
		want  Status
		cause string
	}{
		{"nothing chosen", chosen, nil, Hopeless, "is not being deleted"},
		{"the victim chosen", chosen, steps{deleted}, Holds, ""},
		{"the victim already gone", chosen, steps{machineGone}, Holds, ""},
		{"both chosen", chosen, steps{deleted, (*departure).removeOther}, Terminal, "should have stayed"},

		{"no deletion to drain for", Drained("m"), nil, Hopeless, "not being deleted"},
		{"draining a dead node", Drained("m"), steps{deleted}, Waiting, "not Ready"},
		{"drained", Drained("m"), steps{deleted, drained}, Holds, ""},
		{"a pod passed over", Emptied(), steps{evictFree}, Terminal, "without evicting"},
		{"every pod evicted", Emptied(), steps{evictAll}, Holds, ""},

		{"a hook before the deletion", hook, steps{hooked}, Waiting, "does not say"},
		{"a hook that holds", hook, steps{deleted, hooked}, Holds, ""},
		{"a cordon under a hook", hook, steps{deleted, hooked, (*departure).cordon}, Terminal, "in spite of"},
		{"a drain under a hook", hook, steps{deleted, hooked, (*departure).cordon, evictFree}, Terminal, "in spite of"},
		{"a pod gone with no drain", hook, steps{deleted, hooked, evictFree}, Hopeless, "somebody else removed"},
		{"a Machine gone under a hook", hook, steps{machineGone}, Terminal, "in spite of"},

		{"no eviction tried", budget, steps{deleted}, Waiting, "nothing protects"},
		{"a budget that holds", budget, steps{deleted, evictFree}, Holds, ""},
		{"a budget ignored", budget, steps{deleted, evictAll}, Terminal, "in spite of"},
		{"a budget given up on", budget, steps{deleted, evictFree, drained}, Terminal, "still on the node"},

		{"a Machine that outlives its Node", gone, steps{(*departure).removeNode}, Waiting, "Machine is still there"},
		{"a Node that outlives its Machine", gone, steps{machineGone}, Waiting, "Node is still there"},
		{"a pinned Node", gone, steps{machineGone, (*departure).pinNode}, Hopeless, "finalizer"},
		{"a replacement under the same name", gone, steps{machineGone, (*departure).replaceNode}, Holds, ""},

		{"Running with no instance", lost, nil, Waiting, "has not failed"},
		{"Failed with a message", lost, steps{intoPhase(machinev1.PhaseFailed, "gone")}, Holds, ""},
		{"Failed with none", lost, steps{intoPhase(machinev1.PhaseFailed, "")}, Terminal, "without saying why"},
		{"deleted by another", lost, steps{deleted}, Terminal, "something deleted"},
		{"a bad spec retried", bad, steps{intoPhase(machinev1.PhaseProvisioning, "")}, Waiting, "has not failed"},
		{"a bad spec provisioned", bad, steps{intoPhase(machinev1.PhaseProvisioned, "")}, Terminal, "was given an instance"},
		{"a bad spec failed", bad, steps{intoPhase(machinev1.PhaseFailed, "template not found")}, Holds, ""},
		{"a bad spec out of quota", bad, steps{intoPhase(machinev1.PhaseFailed, "over quota")}, Terminal, "out of quota"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := judgeDeparture(test.check, test.steps); got.Status != test.want || !strings.Contains(got.Cause, test.cause) {
				t.Errorf("got %+v, want status %d and a cause with %q", got, test.want, test.cause)
			}
		})
	}
}

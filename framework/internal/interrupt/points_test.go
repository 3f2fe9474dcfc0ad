package interrupt

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// TestThePointsOfAnUpdate writes a Node as the node controller, the daemon, the drain controller and the kubelet do in turn.
func TestThePointsOfAnUpdate(t *testing.T) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{UID: "joined", Annotations: map[string]string{
			state.CurrentConfig: "old", state.DesiredConfig: "old", state.ConfigState: "Done",
			state.DesiredDrain: "uncordon-old", facts.LastAppliedDrain: "uncordon-old",
		}},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
	set := func(key, value string) func() { return func() { node.Annotations[key] = value } }
	progress := Progress{joined: node.UID}
	for i, step := range []struct {
		write func()
		at    []Point
	}{
		{func() {}, []Point{Ready}},
		{set(state.DesiredConfig, "new"), nil},
		{set(state.ConfigState, "Working"), []Point{Config}},
		{set(state.DesiredDrain, "drain-new"), []Point{Config}},
		{func() { node.Spec.Unschedulable = true }, []Point{Config, Cordon}},
		{set(facts.LastAppliedDrain, "drain-new"), []Point{Drained}},
		{set(state.ConfigState, "Degraded"), nil},
		{set(state.ConfigState, "Working"), []Point{Drained}},
		{func() { node.Status.NodeInfo.BootID = "second" }, []Point{Rebooted}},
		{func() { set(state.CurrentConfig, "new")(); set(state.ConfigState, "Done")() }, []Point{Updated}},
	} {
		step.write()
		NewWithT(t).Expect(progress.At(state.Host{Node: node})).To(Equal(step.at), "after write %d", i)
	}
}

package judge_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/state"
)

func TestABystandersLapse(t *testing.T) {
	lapse := func(status corev1.ConditionStatus, nearOutage bool) state.Lapse {
		return state.Lapse{NearOutage: nearOutage, Condition: corev1.NodeCondition{Status: status, Message: "why", LastTransitionTime: metav1.Unix(60, 0)}}
	}
	silent, silenced := lapse(corev1.ConditionUnknown, false), lapse(corev1.ConditionUnknown, true)
	for name, c := range map[string]struct {
		lapses    []state.Lapse
		before    int
		stillDown bool

		status  judge.Status
		excused bool
		says    string
	}{
		"before the scenario":         {lapses: []state.Lapse{silent}, before: 1, status: judge.NotApplicable},
		"with the API up":             {lapses: []state.Lapse{silent}, status: judge.Terminal, says: "Unknown at 1970-01-01T00:01:00Z: why"},
		"hidden by a renewed watch":   {lapses: []state.Lapse{lapse(corev1.ConditionTrue, false)}, status: judge.Terminal, says: "out of sight"},
		"with the API down":           {lapses: []state.Lapse{silenced}, status: judge.Terminal, excused: true, says: "Unknown"},
		"hidden by the outage":        {lapses: []state.Lapse{lapse(corev1.ConditionTrue, true)}, status: judge.Terminal, excused: true, says: "out of sight"},
		"that outlasts the outage":    {lapses: []state.Lapse{silenced}, stillDown: true, status: judge.Waiting},
		"by the kubelet's own word":   {lapses: []state.Lapse{silenced, lapse(corev1.ConditionFalse, true)}, status: judge.Terminal, says: "became False"},
		"and another with the API up": {lapses: []state.Lapse{silenced, silent}, status: judge.Terminal},
	} {
		t.Run(name, func(t *testing.T) {
			g, cluster := NewWithT(t), state.New("")
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{UID: "a"}}
			if !c.stillDown {
				node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
			}
			cluster.Lapses[node.UID] = c.lapses
			verdict := judge.Undisturbed(c.before)[0].Judge(state.Host{Cluster: cluster, Node: node, Former: node})
			g.Expect(verdict).To(And(HaveField("Status", c.status), HaveField("Excused", c.excused)))
			g.Expect(strings.Join(verdict.Details, "\n")).To(ContainSubstring(c.says))
		})
	}
}

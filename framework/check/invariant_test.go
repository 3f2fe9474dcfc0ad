package check_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/state"
)

func TestABystanderThatStoppedBeingReady(t *testing.T) {
	event := func(status corev1.ConditionStatus, nearOutage bool) tracked.NotReadyEvent {
		return tracked.NotReadyEvent{NearOutage: nearOutage, Condition: corev1.NodeCondition{Status: status, Message: "why", LastTransitionTime: metav1.Unix(60, 0)}}
	}
	silent, silenced := event(corev1.ConditionUnknown, false), event(corev1.ConditionUnknown, true)
	for name, c := range map[string]struct {
		events    []tracked.NotReadyEvent
		before    int
		stillDown bool

		status  check.Status
		excused bool
		says    string
	}{
		"before the scenario":         {events: []tracked.NotReadyEvent{silent}, before: 1, status: check.NotApplicable},
		"with the API up":             {events: []tracked.NotReadyEvent{silent}, status: check.Terminal, says: "Unknown at 1970-01-01T00:01:00Z: why"},
		"hidden by a renewed watch":   {events: []tracked.NotReadyEvent{event(corev1.ConditionTrue, false)}, status: check.Terminal, says: "out of sight"},
		"with the API down":           {events: []tracked.NotReadyEvent{silenced}, status: check.Terminal, excused: true, says: "Unknown"},
		"hidden by the outage":        {events: []tracked.NotReadyEvent{event(corev1.ConditionTrue, true)}, status: check.Terminal, excused: true, says: "out of sight"},
		"that outlasts the outage":    {events: []tracked.NotReadyEvent{silenced}, stillDown: true, status: check.Waiting},
		"by the kubelet's own word":   {events: []tracked.NotReadyEvent{silenced, event(corev1.ConditionFalse, true)}, status: check.Terminal, says: "became False"},
		"and another with the API up": {events: []tracked.NotReadyEvent{silenced, silent}, status: check.Terminal},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{UID: "a"}}
			if !c.stillDown {
				node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
			}
			before, now := state.Host{Node: node}, state.Host{Node: node}
			private.Of(&before).NotReadyEvents, private.Of(&now).NotReadyEvents = c.events[:c.before], c.events
			verdict := check.StaysReady.Judge(before, now)
			g.Expect(verdict).To(And(HaveField("Status", c.status), HaveField("Inconclusive", c.excused)))
			g.Expect(strings.Join(verdict.Details, "\n")).To(ContainSubstring(c.says))
		})
	}
}

package timeline

import (
	"encoding/json"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/internal/state"
)

func readySince(uid types.UID, since int64) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "a", UID: uid},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Unix(since, 0)},
		}},
	}
}

func TestWhatABrokenWatchHidIsStillNoticed(t *testing.T) {
	g, c := NewWithT(t), state.New("")
	line := New(c)
	line.node(readySince("old", 1), false)
	line.node(readySince("old", 1), false)
	g.Expect(c.Lapses).To(BeEmpty())
	g.Expect(line.Since(time.Time{}).Changes).To(HaveLen(1), "a heartbeat is no change")

	line.node(readySince("old", 2), false)
	g.Expect(c.Lapses).To(Equal(map[types.UID]int{"old": 1}))

	line.node(readySince("new", 3), false)
	g.Expect(c.Deleted).To(ConsistOf(HaveField("UID", types.UID("old"))))
	g.Expect(line.Since(time.Time{}).Changes).To(HaveExactElements(
		HaveField("State", HavePrefix("uid=old")), HaveField("State", deleted), HaveField("State", HavePrefix("uid=new"))))
}

func TestQuietEndsWithAChangeOrAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, line := NewWithT(t), New(state.New(""))
		for _, step := range []struct {
			do    func()
			quiet time.Duration
		}{
			{func() { line.node(readySince("a", 1), false) }, time.Minute},
			{func() { line.node(readySince("a", 1), false) }, 2 * time.Minute},
			{func() { line.node(readySince("a", 1), true) }, time.Minute},
			{func() { line.SetWatching("Node", false) }, 0},
			{func() { line.SetWatching("Node", true) }, time.Minute},
		} {
			step.do()
			time.Sleep(time.Minute)
			g.Expect(line.QuietFor()).To(Equal(step.quiet))
		}
	})
}

func TestSchema1OpensWhole(t *testing.T) {
	const stored = `{"schema": 1, "changes": [{"at": "2026-01-02T03:04:05Z", "kind": "Node", "name": "a", "state": "deleted"}]}`
	g := NewWithT(t)
	var saved Saved
	g.Expect(json.Unmarshal([]byte(stored), &saved)).To(Succeed())
	g.Expect(json.Marshal(saved)).To(MatchJSON(stored))
}

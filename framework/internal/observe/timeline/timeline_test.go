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

	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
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
	line.apply(state.Nodes, readySince("old", 1), false, false)
	store.OpenJournal(c)
	line.apply(state.Nodes, readySince("old", 1), false, false)
	g.Expect(c.Journal.Entries).To(BeEmpty())
	g.Expect(line.Since(time.Time{}).Changes).To(HaveLen(1), "a heartbeat is no change")

	line.apply(state.Nodes, readySince("old", 2), false, false)
	g.Expect(c.Journal.Entries).To(ConsistOf(And(HaveField("What", journal.Lapse), HaveField("Detail", ContainSubstring("out of sight")))))

	line.apply(state.Nodes, readySince("new", 3), false, false)
	g.Expect(c.DeletedNodes).To(ConsistOf(HaveField("UID", types.UID("old"))))
	g.Expect(line.Since(time.Time{}).Changes).To(HaveExactElements(
		HaveField("State", HavePrefix("uid=old")), HaveField("State", store.Deleted), HaveField("State", HavePrefix("uid=new"))))
}

func TestALapseIsNearAnOutageOnlyIfThatCostAHeartbeat(t *testing.T) {
	for name, c := range map[string]struct {
		unwatched, later time.Duration
		over, near       bool
	}{
		"a watch is renewed":        {unwatched: time.Second, over: true},
		"a quick re-list":           {unwatched: time.Second},
		"the re-list that ends one": {unwatched: heartbeat, near: true},
		"in the aftermath":          {unwatched: heartbeat, over: true, later: aftermath - time.Second, near: true},
		"long after":                {unwatched: time.Hour, over: true, later: aftermath},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				line := New(state.New(""))
				line.apply(state.Nodes, readySince("a", 1), false, false)
				store.OpenJournal(line.cluster)
				line.SetWatching("Node", false)
				time.Sleep(c.unwatched)
				line.SetWatching("Node", c.over)
				time.Sleep(c.later)
				line.apply(state.Nodes, readySince("a", 2), false, false)
				NewWithT(t).Expect(line.cluster.Journal.Entries).To(ConsistOf(HaveField("NearOutage", c.near)))
			})
		})
	}
}

func TestQuietEndsWithAChangeOrAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, line := NewWithT(t), New(state.New(""))
		for _, step := range []struct {
			do    func()
			quiet time.Duration
		}{
			{func() { line.apply(state.Nodes, readySince("a", 1), false, false) }, time.Minute},
			{func() { line.apply(state.Nodes, readySince("a", 1), false, false) }, 2 * time.Minute},
			{func() { line.apply(state.Nodes, readySince("a", 1), true, false) }, time.Minute},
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

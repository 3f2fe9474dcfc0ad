package scenarios

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/state"
)

// inPool is a worker and a second node, both Done on the old config of the pool "own", as edit leaves them.
func inPool(edit func(a, b *corev1.Node, pool *mcfgv1.MachineConfigPool)) state.Host {
	return disturbed(func(h *state.Host) {
		h.Node.Annotations = map[string]string{
			state.CurrentConfig: "rendered-old", state.DesiredConfig: "rendered-old", state.ConfigState: "Done",
		}
		other, pool := h.Node.DeepCopy(), h.Cluster.Pools["own"]
		other.Name, pool.Name, pool.Status.MachineCount = "other", "own", 2
		h.Cluster.Nodes[h.Name], h.Cluster.Nodes[other.Name] = h.Node, other
		edit(h.Node, other, pool)
	})
}

func give(nodes ...*corev1.Node) {
	for _, node := range nodes {
		node.Annotations[state.DesiredConfig] = "rendered-new"
	}
}

func cordon(node *corev1.Node, by state.Writer) {
	node.Spec.Unschedulable = true
	node.ManagedFields = []metav1.ManagedFieldsEntry{
		{Manager: string(by), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:unschedulable":{}}}`)},
	}
}

func degrade(pool *mcfgv1.MachineConfigPool, complaint string) {
	pool.Status.Conditions = []mcfgv1.MachineConfigPoolCondition{
		{Type: mcfgv1.MachineConfigPoolNodeDegraded, Status: corev1.ConditionTrue, Message: complaint},
		{Type: mcfgv1.MachineConfigPoolDegraded, Status: corev1.ConditionTrue},
	}
}

func TestWhichReleasesLeaveACordon(t *testing.T) {
	for release, want := range map[string]bool{
		"4.13.50": false, "4.14.34": false, "4.14.35": true, "4.15.24": false, "4.15.26": true, "4.16.5": false, "4.16.7": true,
		"4.16.0-0.nightly-2024-06-01-010101": false, "4.16.0-0.nightly-2026-03-01-010101": true,
		"4.17.0-ec.0": true, "4.22.3": true, "5.0.0": true,
	} {
		if got := leavesCordons(version.MustParseSemantic(release)); got != want {
			t.Errorf("%s: got %t", release, got)
		}
	}
}

// outcome is what a verdict means for a wait.
func outcome(v check.Verdict) string {
	switch {
	case v.Met():
		return "met"
	case v.Inconclusive:
		return "could not test"
	case v.Status == check.Terminal:
		return "failed"
	case v.Patient:
		return "patient"
	}
	return "waiting"
}

func TestChecksOfAPool(t *testing.T) {
	type (
		node = *corev1.Node
		pool = *mcfgv1.MachineConfigPool
	)
	nodes := []string{"worker", "other"}
	untouched := inPool(func(_, _ node, _ pool) {})
	oneGiven, bothGiven := inPool(func(a, _ node, _ pool) { give(a) }), inPool(func(a, b node, _ pool) { give(a, b) })
	inTurn := inPool(func(a, b node, _ pool) { give(a, b); a.Annotations[state.CurrentConfig] = "rendered-new" })
	daemonIs := func(is, reason string) state.Host {
		return inPool(func(a, _ node, _ pool) {
			a.Annotations[state.ConfigState], a.Annotations[state.ConfigReason] = is, reason
		})
	}
	asksFor := func(request string) state.Host {
		return inPool(func(a, _ node, _ pool) { a.Annotations[state.DesiredDrain] = request })
	}
	workerPoolSays := func(complaint string) state.Host {
		host := inPool(func(_, _ node, own pool) { degrade(own, "Node worker is reporting: bad") })
		host.Cluster.Pools["worker"] = &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}
		degrade(host.Cluster.Pools["worker"], complaint)
		return host
	}
	left := leftCordoned(untouched.Node)

	for name, test := range map[string]struct {
		got  check.Verdict
		want string
	}{
		"paused, and waiting": {waitsWhilePaused("own", nodes).Judge(untouched), "met"},
		"paused, and not counting": {
			waitsWhilePaused("own", nodes).Judge(inPool(func(_, _ node, p pool) { p.Status.MachineCount = 1 })), "waiting",
		},
		"paused, and updating":      {waitsWhilePaused("own", nodes).Judge(oneGiven), "failed"},
		"one updating":              {oneAtATime("own", nodes).Judge(oneGiven), "met"},
		"one after the other":       {oneAtATime("own", nodes).Judge(inTurn), "met"},
		"both updating":             {oneAtATime("own", nodes).Judge(bothGiven), "failed"},
		"left cordoned":             {left.Judge(inPool(func(a, b node, _ pool) { cordon(a, state.Suite); give(b) })), "met"},
		"updated while cordoned":    {left.Judge(inPool(func(a, _ node, _ pool) { cordon(a, state.Suite); give(a) })), "failed"},
		"uncordoned by a neighbour": {left.Judge(oneGiven), "could not test"},
		"and cordoned for its update": {
			left.Judge(inPool(func(a, _ node, _ pool) { cordon(a, "machine-config-controller"); give(a) })), "could not test",
		},
		"a bad config goes unnoticed":  {degradedAlone("own").Judge(untouched), "waiting"},
		"a stranger's pool is ill too": {degradedAlone("own").Judge(workerPoolSays("Node worker-2 is reporting: disk full")), "met"},
		"the bad config has spread": {
			degradedAlone("own").Judge(workerPoolSays("can't reconcile config with rendered-own-1")), "failed",
		},
		"drift goes unnoticed":        {noticesDrift("/etc/x").Judge(untouched), "waiting"},
		"Degraded for another reason": {noticesDrift("/etc/x").Judge(daemonIs("Degraded", "disk full")), "waiting"},
		"drift is noticed":            {noticesDrift("/etc/x").Judge(daemonIs("Degraded", `content mismatch for file "/etc/x"`)), "met"},
		"the daemon is backing off":   {doneAgain(time.Now(), check.Fault{}).Judge(withClock(daemonIs("Degraded", ""))), "patient"},
		"the daemon has had its turn": {
			doneAgain(time.Now().Add(-2*daemonBackoff), check.Fault{}).Judge(withClock(daemonIs("Degraded", ""))), "waiting",
		},
		"only an uncordon": {notAskedToDrain("own").Judge(asksFor("uncordon-rendered-own-1")), "met"},
		"a needless drain": {notAskedToDrain("own").Judge(asksFor("drain-rendered-own-1")), "failed"},
	} {
		if got := outcome(test.got); got != test.want {
			t.Errorf("%s: %s, want %s: %+v", name, got, test.want, test.got)
		}
	}
}

func withClock(host state.Host) state.Host {
	host.Cluster.ServerTime = time.Now
	return host
}

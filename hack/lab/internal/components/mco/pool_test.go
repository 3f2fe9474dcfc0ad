package mco

import (
	"fmt"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
)

func testPool(name string) *mcfgv1.MachineConfigPool {
	pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	pool.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{name: ""}}
	pool.Spec.MachineConfigSelector = pool.Spec.NodeSelector
	pool.Spec.Configuration.Name = "new"
	return pool
}

func testNode(current, desired, state string) *corev1.Node {
	node := &corev1.Node{}
	node.Annotations = map[string]string{
		machineconfig.CurrentConfig: current,
		machineconfig.DesiredConfig: desired,
		machineconfig.State:         state,
	}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return node
}

func cordoned(node *corev1.Node) *corev1.Node {
	node.Spec.Unschedulable = true
	return node
}

func TestCandidates(t *testing.T) {
	old := func() *corev1.Node { return testNode("old", "old", machineconfig.Done) }
	for name, test := range map[string]struct {
		nodes []*corev1.Node
		limit string
		want  []int
	}{
		"one at a time":                     {[]*corev1.Node{old(), old()}, "1", []int{0}},
		"a percentage":                      {[]*corev1.Node{old(), old(), old()}, "70%", []int{0, 1}},
		"one is updating":                   {[]*corev1.Node{testNode("old", "new", machineconfig.Working), old()}, "1", nil},
		"one fails on the new config":       {[]*corev1.Node{testNode("old", "new", machineconfig.Degraded), old()}, "1", nil},
		"a blank Node waits for its daemon": {[]*corev1.Node{testNode("", "", "")}, "1", nil},
		"once degraded it is rescued":       {[]*corev1.Node{testNode("new", "", machineconfig.Degraded)}, "1", []int{0}},
		"but not while cordoned":            {[]*corev1.Node{cordoned(testNode("new", "", machineconfig.Degraded))}, "2", nil},
		"nor while a neighbour is": {
			[]*corev1.Node{testNode("new", "", machineconfig.Degraded), cordoned(testNode("new", "new", machineconfig.Done))}, "1", nil,
		},
	} {
		pool := testPool(machineconfig.Worker)
		pool.Spec.MaxUnavailable = ptr.To(intstr.Parse(test.limit))
		var got []int
		for _, node := range candidates(pool, test.nodes, false) {
			got = append(got, slices.Index(test.nodes, node))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: chose %v, want %v", name, got, test.want)
		}
	}
}

func TestPoolOf(t *testing.T) {
	pools := []mcfgv1.MachineConfigPool{
		*testPool(machineconfig.Worker), *testPool(machineconfig.Master), *testPool("infra"), *testPool("gpu"),
	}
	for _, test := range []struct {
		labels map[string]string
		want   string
	}{
		{map[string]string{machineconfig.Worker: ""}, machineconfig.Worker},
		{map[string]string{machineconfig.Worker: "", "infra": ""}, "infra"},
		{map[string]string{machineconfig.Worker: "", "infra": "", machineconfig.Master: ""}, machineconfig.Master},
		{map[string]string{machineconfig.Worker: "", "infra": "", "gpu": ""}, ""},
		{map[string]string{machineconfig.Worker: "", corev1.LabelOSStable: "windows"}, ""},
	} {
		if got := poolOf(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: test.labels}}, pools); got != test.want {
			t.Errorf("%v: got %q, want %q", test.labels, got, test.want)
		}
	}
}

func TestPoolStatus(t *testing.T) {
	for name, test := range map[string]struct {
		node *corev1.Node
		want string
	}{
		"settled":               {testNode("new", "new", machineconfig.Done), "updated 1 ready 1 degraded 0 [Updated]"},
		"cordoned":              {cordoned(testNode("new", "new", machineconfig.Done)), "updated 1 ready 0 degraded 0 [Updating]"},
		"with no desiredConfig": {testNode("", "", machineconfig.Degraded), "updated 0 ready 0 degraded 0 [Updating]"},
		"degraded": {
			testNode("", "new", machineconfig.Degraded), "updated 0 ready 0 degraded 1 [Updating NodeDegraded Degraded]",
		},
	} {
		s := poolStatus(testPool(machineconfig.Worker), []*corev1.Node{test.node})
		var holding []mcfgv1.MachineConfigPoolConditionType
		for _, c := range s.Conditions {
			if c.Status == corev1.ConditionTrue {
				holding = append(holding, c.Type)
			}
		}
		got := fmt.Sprint("updated ", s.UpdatedMachineCount, " ready ", s.ReadyMachineCount, " degraded ", s.DegradedMachineCount,
			" ", holding)
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestADegradedPoolDegradesTheOperatorInTime(t *testing.T) {
	masters := testPool(machineconfig.Master)
	masters.Status.MachineCount = 3
	for _, test := range []struct {
		pool  string
		since time.Duration
		want  configv1.ConditionStatus
	}{
		{machineconfig.Master, 0, configv1.ConditionTrue},
		{machineconfig.Worker, 29 * time.Minute, configv1.ConditionFalse},
		{machineconfig.Worker, 31 * time.Minute, configv1.ConditionTrue},
	} {
		pool := testPool(test.pool)
		pool.Status = *poolStatus(pool, []*corev1.Node{testNode("", "new", machineconfig.Degraded)})
		for i := range pool.Status.Conditions {
			pool.Status.Conditions[i].LastTransitionTime.Time = time.Now().Add(-test.since)
		}
		pools := []mcfgv1.MachineConfigPool{*pool}
		if test.pool != machineconfig.Master {
			pools = append(pools, *masters)
		}
		got := map[configv1.ClusterStatusConditionType]configv1.ConditionStatus{}
		for _, c := range operatorConditions(pools, "1") {
			got[c.Type] = c.Status
		}
		if got[configv1.OperatorDegraded] != test.want || got[configv1.OperatorUpgradeable] != configv1.ConditionFalse {
			t.Errorf("with %s degraded for %s: %v", test.pool, test.since, got)
		}
	}
}

func TestALayeredPoolGivesItsImageToOneNodeAtATime(t *testing.T) {
	pool := testPool(machineconfig.Worker)
	pool.Annotations = map[string]string{machineconfig.Layered: "true"}
	first, second := testNode("new", "new", machineconfig.Done), testNode("new", "new", machineconfig.Done)
	nodes := []*corev1.Node{first, second}
	expect := func(updated int32, chosen ...*corev1.Node) {
		t.Helper()
		got, status := candidates(pool, nodes, false), poolStatus(pool, nodes)
		if !slices.Equal(got, chosen) || status.UpdatedMachineCount != updated {
			t.Fatalf("chose %v with %d updated, want %v with %d", got, status.UpdatedMachineCount, chosen, updated)
		}
	}
	expect(0, first)
	first.Annotations[machineconfig.DesiredImage] = imageOf(pool)
	expect(0)
	first.Annotations[machineconfig.CurrentImage] = imageOf(pool)
	expect(1, second)
	want := "All nodes are updated with MachineConfig new / Image " + imageOf(pool)
	if got := poolStatus(pool, nodes[:1]).Conditions[0].Message; got != want {
		t.Errorf("the pool says %q, want %q", got, want)
	}
}

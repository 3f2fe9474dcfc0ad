package workers

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/state"
)

func twoWorkers() *state.Cluster {
	c := state.New(configv1.NonePlatformType)
	for _, name := range []string{"a", "b"} {
		c.Nodes[name] = &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Labels: map[string]string{state.RolePrefix + "worker": ""},
				Annotations: map[string]string{state.CurrentConfig: "r", state.DesiredConfig: "r", state.ConfigState: "Done"},
			},
			Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}
	}
	pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}
	pool.Spec.NodeSelector = &metav1.LabelSelector{MatchLabels: map[string]string{state.RolePrefix + "worker": ""}}
	pool.Spec.Configuration.Name, pool.Status.Configuration.Name = "r", "r"
	c.Pools["worker"] = pool
	return c
}

func TestNodesThatAreLeftAlone(t *testing.T) {
	if c := twoWorkers(); protected(c, c.Nodes["a"]) != "" {
		t.Fatalf("a plain worker %s", protected(c, c.Nodes["a"]))
	}
	for want, change := range map[string]func(a, b *corev1.Node){
		"control-plane":     func(a, _ *corev1.Node) { a.Labels[state.RolePrefix+"master"] = "" },
		"Windows":           func(a, _ *corev1.Node) { a.Labels[corev1.LabelOSStable] = "windows" },
		"not a plain":       func(a, _ *corev1.Node) { a.Labels[state.RolePrefix+"infra"] = "" },
		"RHEL":              func(a, _ *corev1.Node) { a.Status.NodeInfo.OSImage = "Red Hat Enterprise Linux 8.10 (Ootpa)" },
		"cordoned":          func(a, _ *corev1.Node) { a.Spec.Unschedulable = true },
		"already unhealthy": func(a, _ *corev1.Node) { a.Annotations[state.ConfigState] = "Degraded" },
		"last worker":       func(_, b *corev1.Node) { b.Labels[corev1.LabelOSStable] = "windows" },
	} {
		c := twoWorkers()
		change(c.Nodes["a"], c.Nodes["b"])
		if why := protected(c, c.Nodes["a"]); !strings.Contains(why, want) {
			t.Errorf("want %q, got %q", want, why)
		}
	}
}

package preflight

import (
	"errors"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/timeline"
	"github.com/nodelife/nodelife/internal/wait"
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

func TestClustersThatAreNotFit(t *testing.T) {
	if err := Steady(twoWorkers()); err != nil {
		t.Fatal(err)
	}
	for want, change := range map[string]func(*state.Cluster){
		"paused":      func(c *state.Cluster) { c.Pools["worker"].Spec.Paused = true },
		"degraded":    func(c *state.Cluster) { c.Pools["worker"].Status.DegradedMachineCount = 1 },
		"rolling out": func(c *state.Cluster) { c.Pools["worker"].Spec.Configuration.Name = "next" },
		"not Ready":   func(c *state.Cluster) { c.Nodes["b"].Status.Conditions = nil },
	} {
		c := twoWorkers()
		change(c)
		err := Steady(c)
		if _, skip := errors.AsType[*platform.NotApplicableError](err); skip || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q and no skip, got %v", want, err)
		}
	}
}

func TestTopologiesThatAreRefused(t *testing.T) {
	rosa := &configv1.PlatformStatus{AWS: &configv1.AWSPlatformStatus{ResourceTags: []configv1.AWSResourceTag{{Key: "red-hat-managed", Value: "true"}}}}
	for want, status := range map[string]configv1.InfrastructureStatus{
		"":            {ControlPlaneTopology: "HighlyAvailable"},
		"single-node": {ControlPlaneTopology: "SingleReplica"},
		"hosted":      {ControlPlaneTopology: "External"},
		"DualReplica": {ControlPlaneTopology: "DualReplica"},
		"Arbiter":     {ControlPlaneTopology: "HighlyAvailableArbiter"},
		"ROSA":        {ControlPlaneTopology: "HighlyAvailable", PlatformStatus: rosa},
	} {
		err := Topology(t.Context(), &site.Site{
			Waiter:  &wait.Waiter{Timeline: timeline.New(twoWorkers())},
			Cluster: &cluster.Cluster{Kube: fake.NewClientset(), Infrastructure: &configv1.Infrastructure{Status: status}},
		})
		if skip, ok := errors.AsType[*platform.NotApplicableError](err); (want == "") != (err == nil) || (err != nil && (!ok || !strings.Contains(skip.Reason, want))) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

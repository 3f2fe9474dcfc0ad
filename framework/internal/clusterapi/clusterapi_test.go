package clusterapi_test

import (
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func viewOf[T state.Object](t *testing.T, key string) T {
	t.Helper()
	view, err := clusterapi.View(clustertest.ClusterAPI(key))
	if err != nil {
		t.Fatal(err)
	}
	return view.(T)
}

func TestEachStateOfAMachineGetsItsVerdict(t *testing.T) {
	for _, test := range []struct {
		key  string
		at   stage.Stage
		code string
	}{
		{"running", stage.Instance, ""},
		{"stopped", stage.Instance, "instance-not-running"},
		{"terminated", stage.Instance, "machine-failed"},
		{"out-of-quota", stage.Instance, "no-instance-yet"},
		{"before-drain", stage.Drain, "hook-holds-drain"},
		{"draining", stage.Drain, "pods-have-not-left"},
		{"before-terminate", stage.Drain, ""},
		{"before-terminate", stage.Removed, "hook-holds-instance"},
		{"terminating", stage.Drain, ""},
		{"terminating", stage.Removed, "machine-still-there"},
	} {
		machine := viewOf[*machinev1.Machine](t, test.key)
		verdict := check.Judge(test.at, state.Host{Cluster: state.New(""), Machine: machine, MachineName: machine.Name})
		if verdict.Code != test.code || verdict.Met() != (test.code == "") {
			t.Errorf("%s at %s: got %+v, want %q", test.key, test.at, verdict, test.code)
		}
	}
}

func TestAnEditOfAViewIsAPatchInClusterAPIsTerms(t *testing.T) {
	patchOf := func(object state.Object, edit func()) string {
		t.Helper()
		patch, err := cluster.MergePatch(object, edit)
		if err != nil {
			return err.Error()
		}
		return string(patch)
	}
	g, machine := NewWithT(t), viewOf[*machinev1.Machine](t, "before-drain")
	g.Expect(patchOf(machine, func() {
		hooks := &machine.Spec.LifecycleHooks
		hooks.PreDrain, hooks.PreTerminate = nil, hooks.PreDrain
		machine.Spec.Labels["team"], machine.Spec.Taints = "a", []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, "machine.openshift.io/delete-machine", "true")
	})).To(MatchJSON(`{"metadata": {"labels": {"team": "a"}, "annotations": {
		"pre-drain.delete.hook.machine.cluster.x-k8s.io/HoldDrain": null,
		"pre-terminate.delete.hook.machine.cluster.x-k8s.io/HoldDrain": "nodelife.github.io",
		"cluster.x-k8s.io/delete-machine": "true"}},
		"spec": {"taints": [{"key": "gpu", "effect": "NoSchedule", "propagation": "Always"}]}}`))

	set := viewOf[*machinev1.MachineSet](t, "set")
	g.Expect(patchOf(set, func() { set.Spec.Replicas, set.Spec.DeletePolicy = new(int32(0)), "Oldest" })).
		To(MatchJSON(`{"spec": {"replicas": 0, "deletion": {"order": "Oldest"}}}`))
	g.Expect(patchOf(set, func() { set.Spec.Template.Spec.ProviderSpec.Value.Raw = []byte(`{}`) })).
		To(ContainSubstring("has no place for that change"))

	healthCheck := viewOf[*machinev1.MachineHealthCheck](t, "health-check")
	g.Expect(patchOf(healthCheck, func() { healthCheck.Spec.MaxUnhealthy = new(intstr.FromString("40%")) })).
		To(MatchJSON(`{"spec": {"remediation": {"triggerIf": {"unhealthyLessThanOrEqualTo": "40%"}}}}`))
}

func TestAHealthCheckIsMadeAsTheControllerHadIt(t *testing.T) {
	stored := clustertest.ClusterAPI("health-check")
	view := viewOf[*machinev1.MachineHealthCheck](t, "health-check")
	made, err := clusterapi.New(view, stored.GetLabels()["cluster.x-k8s.io/cluster-name"])
	NewWithT(t).Expect(made["spec"], err).To(Equal(stored.Object["spec"]))
}

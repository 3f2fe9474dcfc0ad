package change

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/state"
)

func liveSet() *machinev1.MachineSet {
	set := &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{
		Name: "live", UID: "u", ResourceVersion: "9", Annotations: map[string]string{"metal3.io/autoscale-to-hosts": ""},
	}}
	set.Spec.Selector.MatchLabels = map[string]string{state.MachineSetLabel: "live"}
	set.Spec.Template.Labels = map[string]string{
		state.MachineSetLabel: "live", machinev1.MachineClusterIDLabel: "infra", "machine.openshift.io/cluster-api-machine-role": "worker",
	}
	set.Spec.Template.Spec.LifecycleHooks.PreDrain = []machinev1.LifecycleHook{{Name: "theirs", Owner: "them"}}
	set.Spec.Template.Spec.ProviderSpec.Value = &runtime.RawExtension{
		Raw: []byte(`{"spotMarketOptions":null,"network":"a string on some platforms"}`),
	}
	return set
}

func TestACloneAndItsSourceShareNoMachine(t *testing.T) {
	g, source := NewWithT(t), liveSet()
	clone := cloneOf(source, "ours", "mark", []byte(`{"unknown":1}`))

	g.Expect(source).To(Equal(liveSet()))
	g.Expect(state.Selects(&clone.Spec.Selector, clone.Spec.Template.Labels)).To(BeTrue())
	g.Expect(state.Selects(&clone.Spec.Selector, source.Spec.Template.Labels)).To(BeFalse())
	g.Expect(state.Selects(&source.Spec.Selector, clone.Spec.Template.Labels)).To(BeFalse())
	g.Expect(clone.ObjectMeta).To(Equal(metav1.ObjectMeta{
		Name:   "ours",
		Labels: map[string]string{state.MarkLabel: "mark", machinev1.MachineClusterIDLabel: "infra"},
	}))
	g.Expect(clone.Spec.Template.Labels).To(HaveKeyWithValue("machine.openshift.io/cluster-api-machine-role", "worker"))
	g.Expect(clone.Spec.Template.Spec.Labels).To(Equal(map[string]string{
		state.MarkLabel: "mark", corev1.LabelNodeExcludeBalancers: "true", "remediation.medik8s.io/exclude-from-remediation": "true",
	}))
	g.Expect(clone.Spec.Template.Spec.LifecycleHooks).To(BeZero())
	g.Expect(clone.Spec.Template.Spec.ProviderSpec.Value.Raw).To(MatchJSON(`{"unknown":1}`))
}

func TestSetsThatAreNotCloned(t *testing.T) {
	if why := whyNotPicked(liveSet()); why != "" {
		t.Fatalf("a plain set %s", why)
	}
	provider := func(raw string) func(*machinev1.MachineTemplateSpec) {
		return func(t *machinev1.MachineTemplateSpec) { t.Spec.ProviderSpec.Value.Raw = []byte(raw) }
	}
	for want, change := range map[string]func(*machinev1.MachineTemplateSpec){
		"spot":    provider(`{"spotMarketOptions":{}}`),
		"static":  provider(`{"network":{"devices":[{"ipAddrs":["192.0.2.7/24"]}]}}`),
		"Windows": func(t *machinev1.MachineTemplateSpec) { t.Labels["machine.openshift.io/os-id"] = "Windows" },
		"special role": func(t *machinev1.MachineTemplateSpec) {
			t.Spec.Labels = map[string]string{state.RolePrefix + "edge": ""}
		},
		"tainted":          func(t *machinev1.MachineTemplateSpec) { t.Spec.Taints = []corev1.Taint{{Effect: "NoSchedule"}} },
		"bare-metal":       provider(`{"instanceType":"c7i.metal-24xl"}`),
		"makes bare-metal": provider(`{"machineType":"c3-standard-192-metal"}`),
		"Cluster API":      func(t *machinev1.MachineTemplateSpec) { t.Spec.AuthoritativeAPI = "ClusterAPI" },
	} {
		set := liveSet()
		change(&set.Spec.Template)
		if !strings.Contains(whyNotPicked(set), want) {
			t.Errorf("want %q, got %q", want, whyNotPicked(set))
		}
	}
}

func whyNotPicked(set *machinev1.MachineSet) string { return WhyNotClonable(set) + whyNotPlain(set) }

func TestANamedSetMayBeSpecial(t *testing.T) {
	gpu, windows, control := liveSet(), liveSet(), liveSet()
	gpu.Name, windows.Name, control.Name = "worker-gpu", "worker-windows", "control"
	gpu.Status.ReadyReplicas = 0
	gpu.Spec.Template.Spec.Labels = map[string]string{state.RolePrefix + "gpu": ""}
	gpu.Spec.Template.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoExecute}}
	windows.Spec.Template.Labels["machine.openshift.io/os-id"] = "Windows"
	control.Spec.Template.Spec.Labels = map[string]string{state.RolePrefix + "master": ""}
	sets := []machinev1.MachineSet{*windows, *control, *gpu}
	if set, err := named(sets, "worker-gpu"); err != nil || set.Name != "worker-gpu" {
		t.Errorf("got %v, %v", set, err)
	}
	for name, want := range map[string]string{
		"worker-gpus":    "did you mean worker-gpu?",
		"worker-windows": "makes Windows nodes",
		"control":        "control-plane",
	} {
		if _, err := named(sets, name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestACloneOfAMirrorDoesNotNameItsSource(t *testing.T) {
	source := liveSet()
	source.Spec.Template.Spec.Labels = map[string]string{state.MachineSetLabel: "live"}
	NewWithT(t).Expect(cloneOf(source, "ours", "mark", nil).Spec.Template.Spec.Labels).NotTo(ContainElement("live"))
}

func TestACloneKeepsItsArchitecture(t *testing.T) {
	const key = "capacity.cluster-autoscaler.kubernetes.io/labels"
	source := liveSet()
	source.Annotations[key] = "kubernetes.io/arch=arm64"
	NewWithT(t).Expect(cloneOf(source, "ours", "mark", nil).Annotations).To(Equal(map[string]string{key: "kubernetes.io/arch=arm64"}))
}

func TestAnAzureWorkerKeepsItsWayOut(t *testing.T) {
	clone := cloneOf(liveSet(), "ours", "mark", []byte(`{"publicLoadBalancer":"infra"}`))
	NewWithT(t).Expect(clone.Spec.Template.Spec.Labels).NotTo(HaveKey(corev1.LabelNodeExcludeBalancers))
}

package scenario

import (
	"testing"

	. "github.com/onsi/gomega"
	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/state"
)

func TestAConfigIsAimedAtOnePool(t *testing.T) {
	g := NewWithT(t)
	foreign := metav1.ObjectMeta{
		Name: "99-master", Labels: map[string]string{configRole: "master", "team": "a"},
		Finalizers:  []string{"99-master-generated-kubelet"},
		Annotations: map[string]string{"a": "b"}, OwnerReferences: []metav1.OwnerReference{{Name: "x"}}, ResourceVersion: "7", UID: "u",
	}
	made, err := aimedAt("own", 3, &mcfgv1.MachineConfig{ObjectMeta: foreign})
	g.Expect(err).To(Succeed())
	g.Expect(made.Object["metadata"]).To(Equal(map[string]any{"name": "own-03-99-master", "labels": map[string]any{configRole: "own"}}))

	masters := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Exists"}}}
	for _, object := range []state.Object{
		&mcfgv1.KubeletConfig{ObjectMeta: foreign, Spec: mcfgv1.KubeletConfigSpec{MachineConfigPoolSelector: masters}},
		&mcfgv1.ContainerRuntimeConfig{Spec: mcfgv1.ContainerRuntimeConfigSpec{MachineConfigPoolSelector: masters}},
	} {
		before := object.DeepCopyObject()
		made, err := aimedAt("own", 0, object)
		g.Expect(err).To(Succeed())
		g.Expect(made.Object["metadata"]).To(HaveLen(1))
		g.Expect(made.Object["spec"]).To(HaveKeyWithValue("machineConfigPoolSelector",
			map[string]any{"matchLabels": map[string]any{poolLabelPrefix + "own": ""}}))
		g.Expect(object).To(Equal(before))
	}
	g.Expect(poolWithWorkerConfig("own").Labels).To(HaveKey(poolLabelPrefix + "own"))

	for _, object := range []state.Object{&corev1.Secret{}, &mcfgv1.MachineConfigPool{}, &unstructured.Unstructured{}} {
		g.Expect(aimedAt("own", 0, object)).Error().To(MatchError(ContainSubstring("is no MachineConfig")))
	}
}

func TestAPoolKeepsItsSelectors(t *testing.T) {
	g, spec := NewWithT(t), poolWithWorkerConfig("own").Spec
	g.Expect(keepsSelectors(spec, func(s *mcfgv1.MachineConfigPoolSpec) { s.OSImageStream.Name = "rhel-10" })).To(Succeed())
	g.Expect(keepsSelectors(spec, func(s *mcfgv1.MachineConfigPoolSpec) { clear(s.NodeSelector.MatchLabels) })).NotTo(Succeed())
	g.Expect(keepsSelectors(spec, func(s *mcfgv1.MachineConfigPoolSpec) { s.MachineConfigSelector = nil })).NotTo(Succeed())
}

// inOwnPool is a Ready worker in its first boot. Its pool has been rendered from those MachineConfigs.
func inOwnPool(sources ...string) state.Host {
	node, pool := &corev1.Node{}, poolWithWorkerConfig("own")
	node.Annotations, node.Status.NodeInfo.BootID = map[string]string{state.DesiredConfig: "rendered-new"}, "first"
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	pool.Spec.Configuration.Name = "rendered-new"
	for _, source := range sources {
		pool.Spec.Configuration.Source = append(pool.Spec.Configuration.Source, corev1.ObjectReference{Name: source})
	}
	host := state.Host{Cluster: state.New(configv1.AWSPlatformType), Node: node}
	host.Cluster.Pools["own"] = pool
	return host
}

func TestChecksOfAnUpdate(t *testing.T) {
	config := func(object state.Object, removed bool) []poolConfig {
		made, err := aimedAt("own", 0, object)
		NewWithT(t).Expect(err).To(Succeed())
		made.SetUID("uid")
		return []poolConfig{{made: made, removed: removed}}
	}
	plain, kubelet := &mcfgv1.MachineConfig{}, &mcfgv1.KubeletConfig{}
	const generatedName = "99-own-generated-kubelet"
	bare, with, generated, orphaned := inOwnPool(), inOwnPool("own-00"), inOwnPool(generatedName), inOwnPool(generatedName)
	generated.Cluster.MachineConfigs[generatedName] = &mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{OwnerReferences: []metav1.OwnerReference{{UID: "uid", Controller: new(true)}}},
	}
	behind, rebooted, down := inOwnPool(), inOwnPool(), inOwnPool()
	behind.Node.Annotations[state.DesiredConfig] = "rendered-old"
	rebooted.Node.Status.NodeInfo.BootID = "second"
	down.Node.Status.Conditions[0].Status = corev1.ConditionUnknown
	found := func(c check.Check, host state.Host, value any) check.Verdict {
		host.Seen.Polled = map[string]*state.Observed[any]{c.Probes[0].Name: {Value: value}}
		return c.Judge(host)
	}
	canary := &corev1.Pod{}
	evicted, ifRebooted := evictedBeforeReboot(canary, "first"), drainedIfRebooted(canary, "first")
	refusable := unlessRefused(rendered("own", config(kubelet, false), ""), nil)

	for name, test := range map[string]struct {
		got  check.Verdict
		want check.Status
	}{
		"rendered with the config":        {rendered("own", config(plain, false), "").Judge(with), check.Holds},
		"not yet rendered with it":        {rendered("own", config(plain, false), "").Judge(bare), check.Waiting},
		"still rendered with it":          {rendered("own", config(plain, true), "").Judge(with), check.Waiting},
		"a pool that is not there yet":    {rendered("other", nil, "").Judge(bare), check.Waiting},
		"rendered before the spec's edit": {rendered("own", nil, "rendered-new").Judge(bare), check.Waiting},
		"a KubeletConfig is rendered":     {rendered("own", config(kubelet, false), "").Judge(generated), check.Holds},
		"nothing is generated from it":    {rendered("own", config(kubelet, false), "").Judge(bare), check.Waiting},
		"its MachineConfig has just gone": {rendered("own", config(kubelet, true), "").Judge(orphaned), check.Waiting},
		"rendered without it":             {rendered("own", config(kubelet, true), "").Judge(bare), check.Holds},
		"it is refused":                   {found(refusable, bare, []string{"no"}), check.Blocked},
		"it was refused at first":         {found(refusable, generated, []string{"no"}), check.Holds},
		"given the pool's config":         {assigned("own").Judge(bare), check.Holds},
		"left on another config":          {assigned("own").Judge(behind), check.Waiting},
		"evicted":                         {found(evicted, rebooted, nil), check.Holds},
		"not evicted yet":                 {found(evicted, bare, canary), check.Waiting},
		"rebooted under a pod":            {found(evicted, rebooted, canary), check.Blocked},
		"no reboot and no drain":          {found(ifRebooted, bare, canary), check.NotApplicable},
		"a reboot and no drain":           {found(ifRebooted, rebooted, canary), check.Blocked},
		"never down":                      {backIfDown("first").Judge(bare), check.NotApplicable},
		"down":                            {backIfDown("first").Judge(down), check.Waiting},
		"back":                            {backIfDown("first").Judge(rebooted), check.Holds},
	} {
		if test.got.Status != test.want {
			t.Errorf("%s: got %+v, want status %d", name, test.got, test.want)
		}
	}
}

package mco

import (
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
)

func TestKubeletConfigsComeAndGo(t *testing.T) {
	labels := map[string]string{"pool": "a"}
	source := func(name string, settings map[string]any) *unstructured.Unstructured {
		selector := map[string]any{"matchLabels": map[string]any{"pool": "a"}}
		return &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": mcfgv1.GroupVersion.String(), "kind": "KubeletConfig", "metadata": map[string]any{"name": name},
			"spec": map[string]any{"machineConfigPoolSelector": selector, "kubeletConfig": settings},
		}}
	}
	first, second := source("1", map[string]any{"maxPods": int64(7)}), source("2", map[string]any{"podPidsLimit": int64(9)})
	refused := source("3", map[string]any{"clusterDomain": "x"})
	// The fake cannot list a kind that it has both typed and unstructured.
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(mcfgv1.GroupVersion,
		&mcfgv1.MachineConfig{}, &mcfgv1.MachineConfigList{}, &mcfgv1.MachineConfigPool{}, &mcfgv1.MachineConfigPoolList{})
	api := fake.NewClientBuilder().WithScheme(scheme).WithStatusSubresource(first).
		WithObjects(first, second, refused, &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: labels}}).Build()
	g := generator{api, "KubeletConfig", "kubelet", func(spec generatorSpec) (ignition.Config, error) {
		return kubeletFiles(kubeletConfig, spec.Kubelet)
	}}
	generated := func() map[string]string {
		if err := g.sync(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "clusterDomain is not allowed") {
			t.Fatalf("got %v, want a refusal of clusterDomain", err)
		}
		var list mcfgv1.MachineConfigList
		must(0, api.List(t.Context(), &list))
		files := map[string]string{}
		for _, mc := range list.Items {
			files[mc.Name] = string(must(must(Decode(&mc)).Storage.Files[0].Contents.Bytes()))
		}
		return files
	}
	files := generated()
	if !strings.Contains(files["99-a-generated-kubelet"], "maxPods: 7\n") ||
		!strings.Contains(files["99-a-generated-kubelet-1"], "maxPods: 250\n") || len(files) != 2 {
		t.Errorf("each should be laid over the template alone, and got %v", files)
	}
	must(0, api.Delete(t.Context(), first))
	if files := generated(); len(files) != 1 || api.Get(t.Context(), client.ObjectKeyFromObject(first), first) == nil {
		t.Errorf("the deleted KubeletConfig or its MachineConfig is left, among %d", len(files))
	}
	must(0, api.Get(t.Context(), client.ObjectKeyFromObject(refused), refused))
	conditions, _, _ := unstructured.NestedSlice(refused.Object, "status", "conditions")
	if len(conditions) != 1 || conditions[0].(map[string]any)["type"] != "Failure" {
		t.Errorf("got the conditions %v, want one Failure", conditions)
	}
}

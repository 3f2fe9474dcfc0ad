package scenarios

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state/statetest"
)

func expectRefusal(t *testing.T, err error, says string) {
	t.Helper()
	says, wantSkip := strings.CutPrefix(says, "skip: ")
	_, skip := errors.AsType[*platform.NotApplicableError](err)
	if (err == nil) != (says == "") || skip != wantSkip || (err != nil && !strings.Contains(err.Error(), says)) {
		t.Errorf("got %v, want %q and skip %t", err, says, wantSkip)
	}
}

func TestALayeredPoolIsSkipped(t *testing.T) {
	c := statetest.Healthy(3)
	expectRefusal(t, notInImageMode(c), "")
	c.Pools["worker"].Status.Conditions[0].Message = "All nodes are updated with MachineConfig rendered-worker-1" +
		" / Image registry.example/os@sha256:1111"
	expectRefusal(t, notInImageMode(c), "skip: image mode")
}

func TestNodeDisruptionPolicies(t *testing.T) {
	const file = rolloutFile
	spec := []string{"spec", "nodeDisruptionPolicy", "files"}
	status := []string{"status", "nodeDisruptionPolicyStatus", "clusterPolicies", "files"}
	for name, test := range map[string]struct {
		where   []string
		actions map[string]string
		says    string
	}{
		"other files":             {status, map[string]string{"/etc/containers/registries.d": "Reload", "/etc/nodelife": "None"}, ""},
		"the file":                {status, map[string]string{file: "Drain"}, "skip: " + file},
		"its directory":           {status, map[string]string{"/etc/": "None"}, "skip: policy for /etc/ "},
		"not yet in the status":   {spec, map[string]string{"/etc": "None"}, "skip: policy for /etc "},
		"a closer policy reboots": {status, map[string]string{"/etc": "None", file: "Reboot"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var files []any
			for path, action := range test.actions {
				files = append(files, map[string]any{"path": path, "actions": []any{map[string]any{"type": action}}})
			}
			object := &unstructured.Unstructured{}
			object.SetGroupVersionKind(machineConfigurations.GroupVersion().WithKind("MachineConfiguration"))
			object.SetName("cluster")
			if err := unstructured.SetNestedSlice(object.Object, files, test.where...); err != nil {
				t.Fatal(err)
			}
			expectRefusal(t, rebootsForFile(t.Context(), dynamicfake.NewSimpleDynamicClient(runtime.NewScheme(), object)), test.says)
		})
	}
	client := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())
	expectRefusal(t, rebootsForFile(t.Context(), client), "")
	client.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, errors.New("forbidden")
	})
	expectRefusal(t, rebootsForFile(t.Context(), client), "forbidden")
}

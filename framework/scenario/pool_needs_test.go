package scenario

import (
	"errors"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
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
	const file = "/etc/nodelife-rollout"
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
			expectRefusal(t, RebootsForFile(file)(t.Context(), dynamicfake.NewSimpleDynamicClient(runtime.NewScheme(), object)), test.says)
		})
	}
	client := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())
	expectRefusal(t, RebootsForFile(file)(t.Context(), client), "")
	client.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, errors.New("forbidden")
	})
	expectRefusal(t, RebootsForFile(file)(t.Context(), client), "forbidden")
}

func TestAWorkerOfACustomPoolGetsNoOther(t *testing.T) {
	c, gpu := state.New(configv1.AWSPlatformType), map[string]string{state.RolePrefix + "gpu": ""}
	c.Pools["gpu"] = poolWithWorkerConfig("gpu")
	expectRefusal(t, notInCustomPool(c, nil), "")
	expectRefusal(t, notInCustomPool(c, gpu), "skip: in pool gpu")
}

func TestNoOtherPoolMayTakeTheConfigs(t *testing.T) {
	for selector, says := range map[string]string{
		configRole + " in (worker,infra)": "",
		"":                                "",
		configRole + " notin (master)":    "skip: pool infra",
		configRole:                        "skip: pool infra",
		state.MarkLabel:                   "skip: pool infra",
		"!" + state.MarkLabel:             "skip: pool infra",
	} {
		c := state.New(configv1.AWSPlatformType)
		c.Pools["own"], c.Pools["infra"] = poolWithWorkerConfig("own"), poolWithWorkerConfig("infra")
		parsed, err := metav1.ParseToLabelSelector(selector)
		if err != nil {
			t.Fatal(err)
		}
		c.Pools["infra"].Spec.MachineConfigSelector = parsed
		expectRefusal(t, noOtherPoolTakes(c, "own", "mark"), says)
	}
}

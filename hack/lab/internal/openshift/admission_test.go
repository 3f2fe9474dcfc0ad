package openshift

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
)

func annotated(annotations map[string]string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "test", Annotations: annotations}}
}

func TestConstrain(t *testing.T) {
	const seccomp = "seccompProfile: {type: RuntimeDefault}"
	for _, test := range []struct {
		admin      bool
		spec, want string
	}{
		{false, "{}", "restricted-v2 as 1000010000"},
		{true, "{}", "anyuid as -1"},
		{true, "securityContext: {" + seccomp + "}", "restricted-v2 as 1000010000"},
		{true, "securityContext: {runAsUser: 65534, " + seccomp + "}", "nonroot-v2 as -1"},
		{false, "securityContext: {runAsUser: 65534}", "must be in the ranges: [1000010000, 1000019999]"},
		{true, "hostNetwork: true", "hostnetwork-v2 as 1000010000"},
		{true, "hostPID: true", "privileged as -1"},
		{false, "hostPID: true", `provider "privileged": Forbidden: not usable`},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{}}}}
		if err := yaml.Unmarshal([]byte(test.spec), &pod.Spec); err != nil {
			t.Fatal(err)
		}
		namespace := annotated(map[string]string{uidRangeAnnotation: "1000010000/10000"})
		err := constrain(pod, namespace, func(scc string) bool { return test.admin || scc == "restricted-v2" })
		own := ptr.Deref(pod.Spec.Containers[0].SecurityContext, corev1.SecurityContext{})
		got := fmt.Sprint(pod.Annotations["openshift.io/scc"], " as ", ptr.Deref(own.RunAsUser, -1), " ", err)
		if !strings.Contains(got, test.want) {
			t.Errorf("%s (admin: %t): got %s, want %s", test.spec, test.admin, got, test.want)
		}
	}
}

func TestPodsWaitForTheUIDRange(t *testing.T) {
	err := constrain(&corev1.Pod{}, annotated(nil), func(string) bool { return true })
	if err == nil || !strings.Contains(err.Error(), uidRangeAnnotation) {
		t.Errorf("got %v", err)
	}
}

func TestNodeSelector(t *testing.T) {
	const key = "openshift.io/node-selector"
	for want, annotations := range map[string]map[string]string{
		"own=a,worker= <nil>":                     nil,
		"own=a <nil>":                             {key: ""},
		"own=a pod node label selector conflicts": {key: "own=b"},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{NodeSelector: map[string]string{"own": "a"}}}
		err := addNodeSelector(pod, annotated(annotations), "worker=")
		if got := fmt.Sprint(labels.Set(pod.Spec.NodeSelector), " ", err); !strings.HasPrefix(got, want) {
			t.Errorf("%v: got %s, want %s", annotations, got, want)
		}
	}
}

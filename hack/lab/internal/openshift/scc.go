package openshift

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	uidRangeAnnotation = "openshift.io/sa.scc.uid-range"
	uidsPerNamespace   = 10000
)

type userRule int

const (
	anyUser userRule = iota
	nonRootUser
	userFromRange
)

// constraint is the part of a SecurityContextConstraints that a test's pod can run into.
type constraint struct {
	name string
	user userRule
	// privileged allows everything, and hostNetwork only that.
	privileged, hostNetwork bool
	// hardened ones drop capabilities and set a seccomp profile; anyuid forbids any profile.
	hardened bool
}

// constraints are in the order in which OpenShift tries them: by priority, then the strictest first.
var constraints = []constraint{
	{name: "anyuid"},
	{name: "restricted-v2", user: userFromRange, hardened: true},
	{name: "nonroot-v2", user: nonRootUser, hardened: true},
	{name: "hostnetwork-v2", user: userFromRange, hardened: true, hostNetwork: true},
	{name: "privileged", privileged: true, hostNetwork: true},
}

// constrain admits a pod under the first constraint that is usable and fits, and fills in its defaults.
func constrain(pod *corev1.Pod, namespace *corev1.Namespace, usable func(scc string) bool) error {
	if slices.Contains([]string{"default", "kube-system", "kube-public", "openshift"}, namespace.Name) {
		return nil
	}
	var firstUID int64
	if _, err := fmt.Sscanf(namespace.Annotations[uidRangeAnnotation], "%d/", &firstUID); err != nil {
		return errors.New("error fetching namespace: unable to find annotation " + uidRangeAnnotation)
	}
	var refusals []string
	for _, scc := range constraints {
		if required := pod.Annotations["openshift.io/required-scc"]; required != "" && required != scc.name {
			continue
		}
		refusal := scc.refusal(pod, firstUID)
		if refusal == "" && !usable(scc.name) {
			refusal = "Forbidden: not usable by user or serviceaccount"
		}
		if refusal == "" {
			scc.fillIn(pod, firstUID)
			return nil
		}
		refusals = append(refusals, fmt.Sprintf("provider %q: %s", scc.name, refusal))
	}
	return fmt.Errorf("unable to validate against any security context constraint: [%s]", strings.Join(refusals, ", "))
}

// refusal says why the pod does not fit, if it does not.
func (scc constraint) refusal(pod *corev1.Pod, firstUID int64) string {
	switch {
	case scc.privileged:
		return ""
	case pod.Spec.HostNetwork && !scc.hostNetwork:
		return "Host network is not allowed to be used"
	case pod.Spec.HostPID || pod.Spec.HostIPC:
		return "Host PID and IPC are not allowed to be used"
	case slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil }):
		return "hostPath volumes are not allowed to be used"
	}
	shared := ptr.Deref(pod.Spec.SecurityContext, corev1.PodSecurityContext{})
	for _, container := range containers(pod) {
		own := ptr.Deref(container.SecurityContext, corev1.SecurityContext{})
		uid, seccomp := cmp.Or(own.RunAsUser, shared.RunAsUser), cmp.Or(own.SeccompProfile, shared.SeccompProfile)
		added := ptr.Deref(own.Capabilities, corev1.Capabilities{}).Add
		switch {
		case ptr.Deref(own.Privileged, false):
			return "Privileged containers are not allowed"
		case slices.ContainsFunc(added, func(c corev1.Capability) bool { return !scc.hardened || c != "NET_BIND_SERVICE" }):
			return "capability may not be added"
		case seccomp != nil && (!scc.hardened || seccomp.Type != corev1.SeccompProfileTypeRuntimeDefault):
			return "seccomp may not be set to " + string(seccomp.Type)
		case scc.hardened && ptr.Deref(own.AllowPrivilegeEscalation, false):
			return "Allowing privilege escalation for containers is not allowed"
		case uid != nil && scc.user == nonRootUser && *uid == 0:
			return "running with the root UID is forbidden"
		case uid != nil && scc.user == userFromRange && (*uid < firstUID || *uid >= firstUID+uidsPerNamespace):
			return fmt.Sprintf("runAsUser: Invalid value: %d: must be in the ranges: [%d, %d]", *uid, firstUID, firstUID+uidsPerNamespace-1)
		}
	}
	return ""
}

func (scc constraint) fillIn(pod *corev1.Pod, firstUID int64) {
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "openshift.io/scc", scc.name)
	if !scc.hardened {
		return
	}
	shared := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	shared.SeccompProfile = &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}
	pod.Spec.SecurityContext = shared
	for _, container := range containers(pod) {
		own := cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
		own.AllowPrivilegeEscalation = ptr.To(false)
		own.Capabilities = cmp.Or(own.Capabilities, &corev1.Capabilities{})
		own.Capabilities.Drop = []corev1.Capability{"ALL"}
		own.RunAsNonRoot = cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot, ptr.To(true))
		if scc.user == userFromRange {
			own.RunAsUser = cmp.Or(own.RunAsUser, shared.RunAsUser, &firstUID)
		}
		container.SecurityContext = own
	}
}

func containers(pod *corev1.Pod) []*corev1.Container {
	var all []*corev1.Container
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// allocator gives each namespace its range of user IDs.
type allocator struct {
	client client.Client
	count  atomic.Int64
}

func (a *allocator) sync(ctx context.Context, name string) error {
	namespace := &corev1.Namespace{}
	if err := a.client.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil || namespace.Annotations[uidRangeAnnotation] != "" {
		return client.IgnoreNotFound(err)
	}
	before := namespace.DeepCopy()
	block := fmt.Sprintf("%d/%d", 1_000_000_000+a.count.Add(1)*uidsPerNamespace, uidsPerNamespace)
	metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, uidRangeAnnotation, block)
	metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, "openshift.io/sa.scc.supplemental-groups", block)
	return a.client.Patch(ctx, namespace, client.MergeFrom(before))
}

package change

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

// Cordon stops the scheduler from using a node.
func Cordon(ctx context.Context, kube kubernetes.Interface, node string) error {
	if err := cluster.Edit(ctx, kube.CoreV1().Nodes(), node, func(node *corev1.Node) { node.Spec.Unschedulable = true }); err != nil {
		return fmt.Errorf("cordoning %s: %w", node, err)
	}
	return nil
}

// Uncordon lifts the suite's own cordon, and leaves one that managed fields trace to anyone else.
func Uncordon(ctx context.Context, kube kubernetes.Interface, name string) error {
	err := cluster.Edit(ctx, kube.CoreV1().Nodes(), name, func(node *corev1.Node) {
		if by := state.CordonedBy(node); by == state.Suite || by == "" {
			node.Spec.Unschedulable = false
		}
	})
	if err != nil {
		return fmt.Errorf("uncordoning %s: %w", name, err)
	}
	return nil
}

// PodsOn returns all the pods that are bound to a node.
func PodsOn(ctx context.Context, kube kubernetes.Interface, node string) ([]corev1.Pod, error) {
	onNode := fields.OneTermEqualSelector("spec.nodeName", node)
	all, err := kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: onNode.String()})
	if err != nil {
		return nil, fmt.Errorf("listing the pods on %s: %w", node, err)
	}
	return all.Items, nil
}

// MovablePods returns the pods that a drain has to move off a node.
func MovablePods(ctx context.Context, kube kubernetes.Interface, node string) ([]corev1.Pod, error) {
	all, err := PodsOn(ctx, kube, node)
	return slices.DeleteFunc(all, func(pod corev1.Pod) bool { return !IsMovable(pod) }), err
}

// IsMovable reports whether a drain has to move a pod.
func IsMovable(pod corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(&pod)
	return !static && !HasFinished(pod) && (owner == nil || owner.Kind != "DaemonSet")
}

// HasFinished reports whether a pod has run to its end, and so takes no room.
func HasFinished(pod corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// Evict asks those pods to leave, and lists each with why it is still there.
func Evict(ctx context.Context, kube kubernetes.Interface, pods []corev1.Pod) []string {
	var remaining []string
	for _, pod := range pods {
		why := "terminating"
		if pod.DeletionTimestamp == nil {
			// A budget refuses with 429, which here is an answer and not a reason to insist.
			err := kube.PolicyV1().Evictions(pod.Namespace).Evict(cluster.WithRetryFor(ctx, 0), &policyv1.Eviction{
				ObjectMeta:    metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace},
				DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
			})
			if cluster.IgnoreNotFound(err) != nil {
				why = err.Error()
			}
		}
		remaining = append(remaining, fmt.Sprintf("%s/%s: %s", pod.Namespace, pod.Name, why))
	}
	return remaining
}

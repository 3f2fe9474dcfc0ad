package change

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/state"
)

// ProtectedPods describes each of the pods that a disruption budget does not let go now, with that budget.
func ProtectedPods(ctx context.Context, kube kubernetes.Interface, pods []corev1.Pod) (protected []string, err error) {
	budgets := map[string]*policyv1.PodDisruptionBudgetList{}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil || pod.Status.Phase != corev1.PodRunning {
			continue // The API evicts these without asking a budget.
		}
		if budgets[pod.Namespace] == nil {
			budgets[pod.Namespace], err = kube.PolicyV1().PodDisruptionBudgets(pod.Namespace).List(ctx, metav1.ListOptions{})
			if err != nil {
				return nil, fmt.Errorf("listing the disruption budgets of namespace %s: %w", pod.Namespace, err)
			}
		}
		for _, budget := range budgets[pod.Namespace].Items {
			if budget.Status.DisruptionsAllowed == 0 && state.Selects(budget.Spec.Selector, pod.Labels) {
				protected = append(protected, fmt.Sprintf("pod %s/%s is under PodDisruptionBudget %[1]s/%[3]s, which allows no eviction",
					pod.Namespace, pod.Name, budget.Name))
			}
		}
	}
	return protected, nil
}

// LongestGrace returns the longest time that one of the pods may take to end.
func LongestGrace(pods []corev1.Pod) time.Duration {
	var seconds int64
	for _, pod := range pods {
		seconds = max(seconds, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
	}
	return time.Duration(seconds) * time.Second
}

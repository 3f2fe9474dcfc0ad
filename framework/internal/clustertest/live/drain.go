package live

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/state"
)

// evictFrom removes each pod that is not a DaemonSet's, as far as the disruption budgets allow. It reports whether none is left.
func (c *Cluster) evictFrom(node string) (drained bool) {
	drained = true
	for _, pod := range c.podsOn(node) {
		switch owner := metav1.GetControllerOf(pod); {
		case owner != nil && owner.Kind == "DaemonSet":
		case c.budgetProtecting(pod) != "":
			drained = false
		default:
			c.DeleteIfThere(pod)
		}
	}
	return drained
}

// admitEviction holds a client's eviction to the same budgets.
func (c *Cluster) admitEviction(r clustertest.Request, serve func() error) error {
	pod := clustertest.Get(c.Server, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: r.Name}})
	if pod == nil {
		return serve()
	}
	if budget := c.budgetProtecting(pod); budget != "" {
		return clustertest.BudgetRefusal(budget)
	}
	return serve()
}

// budgetProtecting names the budget that forbids a pod's eviction, or returns "".
func (c *Cluster) budgetProtecting(pod *corev1.Pod) string {
	for _, budget := range clustertest.List[*policyv1.PodDisruptionBudget](c.Server) {
		if pod.Status.Phase == corev1.PodRunning && covers(budget, pod) && c.statusOfBudget(budget).DisruptionsAllowed == 0 {
			return budget.Name
		}
	}
	return ""
}

// countBudgets is the disruption controller.
func (c *Cluster) countBudgets() {
	for _, budget := range clustertest.List[*policyv1.PodDisruptionBudget](c.Server) {
		edit(c, KubeControllerManager, budget, func(budget *policyv1.PodDisruptionBudget) { budget.Status = c.statusOfBudget(budget) })
	}
}

func (c *Cluster) statusOfBudget(budget *policyv1.PodDisruptionBudget) policyv1.PodDisruptionBudgetStatus {
	status := policyv1.PodDisruptionBudgetStatus{ObservedGeneration: budget.Generation}
	for _, pod := range c.podsWhere(func(pod *corev1.Pod) bool { return covers(budget, pod) }) {
		status.ExpectedPods++
		if pod.Status.Phase == corev1.PodRunning {
			status.CurrentHealthy++
		}
	}
	needed, err := intstr.GetScaledValueFromIntOrPercent(budget.Spec.MinAvailable, int(status.ExpectedPods), true)
	if err != nil {
		c.t.Errorf("disruption budget %s: this cluster knows only minAvailable: %v", budget.Name, err)
	}
	status.DesiredHealthy = int32(needed)
	status.DisruptionsAllowed = max(0, status.CurrentHealthy-int32(needed))
	return status
}

func covers(budget *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	return budget.Namespace == pod.Namespace && state.Selects(budget.Spec.Selector, pod.Labels)
}

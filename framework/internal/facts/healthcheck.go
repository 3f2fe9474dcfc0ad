package facts

import (
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/state"
)

// HealthCheckPaused is the annotation that suspends a MachineHealthCheck, whatever its value.
const HealthCheckPaused = "cluster.x-k8s.io/paused"

// WouldRemediate reports whether a health check had a reason to delete a Machine at a moment. The Node may be nil.
func WouldRemediate(check *machinev1.MachineHealthCheck, machine *machinev1.Machine, node *corev1.Node, at time.Time) bool {
	const (
		defaultStartup = 10 * time.Minute
		// Timestamps are cut to the second, and come from two clocks.
		slack = 2 * time.Second
	)
	switch {
	case metav1.HasAnnotation(check.ObjectMeta, HealthCheckPaused) || !state.Selects(&check.Spec.Selector, machine.Labels):
		return false
	case state.Phase(machine) == machinev1.PhaseFailed:
		return true
	case node == nil && state.NodeRef(machine) != "":
		return true
	case node == nil:
		startup := defaultStartup
		if check.Spec.NodeStartupTimeout != nil {
			startup = check.Spec.NodeStartupTimeout.Duration
		}
		return startup > 0 && at.Sub(machine.CreationTimestamp.Time)+slack >= startup
	}
	for _, unhealthy := range check.Spec.UnhealthyConditions {
		for _, condition := range node.Status.Conditions {
			overdue := at.Sub(condition.LastTransitionTime.Time)+slack >= unhealthy.Timeout.Duration
			if condition.Type == unhealthy.Type && condition.Status == unhealthy.Status && overdue {
				return true
			}
		}
	}
	return false
}

package facts

import (
	configv1 "github.com/openshift/api/config/v1"
)

// OperatorCondition returns the condition of that type if it is true, and nil otherwise.
func OperatorCondition(
	conditions []configv1.ClusterOperatorStatusCondition, kind configv1.ClusterStatusConditionType,
) *configv1.ClusterOperatorStatusCondition {
	for i, condition := range conditions {
		if condition.Type == kind && condition.Status == configv1.ConditionTrue {
			return &conditions[i]
		}
	}
	return nil
}

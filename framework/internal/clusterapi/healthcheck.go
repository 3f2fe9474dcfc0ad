package clusterapi

import (
	"cmp"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

type healthCheck struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		// In v1beta1 the whole spec is as the Machine API's. In v1beta2 only the selector is.
		machinev1.MachineHealthCheckSpec `json:",inline"`
		checksOfV1Beta2                  `json:",inline"`
	} `json:"spec"`
	Status machinev1.MachineHealthCheckStatus `json:"status"`
}

type checksOfV1Beta2 struct {
	Checks struct {
		NodeStartupTimeoutSeconds *int64          `json:"nodeStartupTimeoutSeconds,omitempty"`
		UnhealthyNodeConditions   []nodeCondition `json:"unhealthyNodeConditions,omitempty"`
	} `json:"checks,omitzero"`
	Remediation struct {
		TriggerIf struct {
			UnhealthyLessThanOrEqualTo *intstr.IntOrString `json:"unhealthyLessThanOrEqualTo,omitempty"`
		} `json:"triggerIf,omitzero"`
	} `json:"remediation,omitzero"`
}

type nodeCondition struct {
	Type           corev1.NodeConditionType `json:"type"`
	Status         corev1.ConditionStatus   `json:"status"`
	TimeoutSeconds int64                    `json:"timeoutSeconds"`
}

func (from healthCheck) view() *machinev1.MachineHealthCheck {
	seconds := func(count int64) metav1.Duration {
		return metav1.Duration{Duration: time.Duration(count) * time.Second}
	}
	spec, checks := from.Spec.MachineHealthCheckSpec, from.Spec.Checks
	spec.MaxUnhealthy = cmp.Or(spec.MaxUnhealthy, from.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo)
	if checks.NodeStartupTimeoutSeconds != nil {
		spec.NodeStartupTimeout = new(seconds(*checks.NodeStartupTimeoutSeconds))
	}
	for _, condition := range checks.UnhealthyNodeConditions {
		spec.UnhealthyConditions = append(spec.UnhealthyConditions,
			machinev1.UnhealthyCondition{Type: condition.Type, Status: condition.Status, Timeout: seconds(condition.TimeoutSeconds)})
	}
	return &machinev1.MachineHealthCheck{ObjectMeta: from.Metadata, Spec: spec, Status: from.Status}
}

// writtenHealthCheck is a healthCheck without the fields of v1beta1.
type writtenHealthCheck struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Selector        metav1.LabelSelector `json:"selector"`
		checksOfV1Beta2 `json:",inline"`
	} `json:"spec"`
}

func storedHealthCheck(from *machinev1.MachineHealthCheck) *writtenHealthCheck {
	to := &writtenHealthCheck{Metadata: from.ObjectMeta}
	to.Spec.Selector, to.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo = from.Spec.Selector, from.Spec.MaxUnhealthy
	checks := &to.Spec.Checks
	if timeout := from.Spec.NodeStartupTimeout; timeout != nil {
		checks.NodeStartupTimeoutSeconds = new(int64(timeout.Seconds()))
	}
	for _, condition := range from.Spec.UnhealthyConditions {
		checks.UnhealthyNodeConditions = append(checks.UnhealthyNodeConditions,
			nodeCondition{condition.Type, condition.Status, int64(condition.Timeout.Seconds())})
	}
	return to
}

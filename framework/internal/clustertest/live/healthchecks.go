package live

import (
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// checkHealth is the MachineHealthCheck controller, for a cluster to which a test or a scenario has added a health check.
func (c *Cluster) checkHealth() {
	for _, check := range clustertest.List[*machinev1.MachineHealthCheck](c.Server) {
		if !metav1.HasAnnotation(check.ObjectMeta, "cluster.x-k8s.io/paused") {
			c.applyHealthCheck(check)
		}
	}
}

func (c *Cluster) applyHealthCheck(check *machinev1.MachineHealthCheck) {
	targets := slices.DeleteFunc(clustertest.List[*machinev1.Machine](c.Server), func(machine *machinev1.Machine) bool {
		return !state.Selects(&check.Spec.Selector, machine.Labels)
	})
	var healthy int
	var overdue []*machinev1.Machine
	for _, machine := range targets {
		switch due, ailing := c.remediationDue(check, machine); {
		case !ailing && machine.DeletionTimestamp == nil:
			healthy++
		case ailing && due.After(time.Now()):
			time.AfterFunc(time.Until(due), c.askForRound)
		case ailing:
			overdue = append(overdue, machine)
		}
	}
	limit, err := intstr.GetScaledValueFromIntOrPercent(check.Spec.MaxUnhealthy, len(targets), false)
	if err != nil {
		limit = len(targets) // It is not set.
	}
	unhealthy, reason := len(targets)-healthy, ""
	if unhealthy > limit {
		overdue, reason = nil, machinev1.TooManyUnhealthyReason
	}
	edit(c, MachineHealthCheck, check, func(check *machinev1.MachineHealthCheck) {
		status := &check.Status
		status.ExpectedMachines, status.CurrentHealthy = new(len(targets)), &healthy
		status.RemediationsAllowed = int32(max(0, limit-unhealthy))
		status.Conditions = withCondition(status.Conditions, machinev1.RemediationAllowedCondition, reason, "")
	})
	for _, machine := range overdue {
		if metav1.GetControllerOf(machine) != nil { // Nothing would replace any other.
			c.DeleteIfThere(machine)
		}
	}
}

// remediationDue reports whether something is wrong with a Machine, and when the health check stops waiting for that to pass.
func (c *Cluster) remediationDue(check *machinev1.MachineHealthCheck, machine *machinev1.Machine) (due time.Time, ailing bool) {
	startup := ptr.Deref(check.Spec.NodeStartupTimeout, metav1.Duration{Duration: 10 * time.Minute}).Duration
	node := c.Node(state.NodeRef(machine))
	switch {
	case state.Phase(machine) == machinev1.PhaseFailed, node == nil && state.NodeRef(machine) != "":
		return time.Time{}, true
	case node == nil:
		return facts.Latest(machine.CreationTimestamp.Time, facts.TimeOf(machine.Status.LastUpdated)).Add(startup), startup > 0
	}
	for _, unhealthy := range check.Spec.UnhealthyConditions {
		matches := func(has corev1.NodeCondition) bool {
			return has.Type == unhealthy.Type && has.Status == unhealthy.Status
		}
		if i := slices.IndexFunc(node.Status.Conditions, matches); i >= 0 {
			return node.Status.Conditions[i].LastTransitionTime.Add(unhealthy.Timeout.Duration), true
		}
	}
	return time.Time{}, false
}

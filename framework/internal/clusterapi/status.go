package clusterapi

import (
	"cmp"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
)

type failure struct {
	FailureReason  *machinev1.MachineStatusError `json:"failureReason"`
	FailureMessage *string                       `json:"failureMessage"`
}

type machineStatus struct {
	Reported `json:",inline"`
	// A provider's word that it has given up stands here in v1beta1, and under Deprecated in v1beta2.
	FailureReason  *machinev1.MachineStatusError `json:"failureReason"`
	FailureMessage *string                       `json:"failureMessage"`
	Deprecated     struct {
		V1Beta1 failure `json:"v1beta1"`
	} `json:"deprecated"`

	Phase       string                  `json:"phase"`
	NodeRef     *corev1.ObjectReference `json:"nodeRef"`
	Addresses   []corev1.NodeAddress    `json:"addresses"`
	LastUpdated *metav1.Time            `json:"lastUpdated"`
	Deletion    struct {
		DrainStarted metav1.Time `json:"nodeDrainStartTime"`
		DrainEnded   metav1.Time `json:"waitForNodeVolumeDetachStartTime"`
	} `json:"deletion"`
}

func (from machineStatus) fill(machine *machinev1.Machine) {
	to := &machine.Status
	*to = machinev1.MachineStatus{
		AuthoritativeAPI: machinev1.MachineAuthorityClusterAPI, Conditions: from.paused(machine.ObjectMeta),
		Phase: new(cmp.Or(from.Phase, "Pending")), NodeRef: from.NodeRef, Addresses: from.Addresses, LastUpdated: from.LastUpdated,
		ErrorReason:  cmp.Or(from.FailureReason, from.Deprecated.V1Beta1.FailureReason),
		ErrorMessage: cmp.Or(from.FailureMessage, from.Deprecated.V1Beta1.FailureMessage),
	}
	switch {
	case machine.DeletionTimestamp != nil:
		to.Conditions = append(to.Conditions, from.deletion()...)
		return
	case to.ErrorMessage != nil:
		to.Phase = new(machinev1.PhaseFailed) // v1beta2 has no such phase, and leaves the Machine Running.
	case from.Phase == "Updating":
		to.Phase = new(machinev1.PhaseRunning)
	}
	switch provider := from.All().Of("InfrastructureReady"); {
	case provider.Status == corev1.ConditionTrue:
		provider.Type = machinev1.InstanceExistsCondition
		to.Conditions = append(to.Conditions, provider)
	case provider.Reason == "InstanceStopped":
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, facts.InstanceState, "stopped")
	case provider.Message != "" && to.ErrorMessage == nil:
		to.ErrorReason, to.ErrorMessage = new(machinev1.MachineStatusError(provider.Reason)), &provider.Message
	}
}

// deletion spreads the one condition in which Cluster API tells how far a deletion is over the Machine API's three.
func (from machineStatus) deletion() []machinev1.Condition {
	all := from.All()
	deleting := all.Of("Deleting")
	holds := func(kind machinev1.ConditionType, since metav1.Time) machinev1.Condition {
		return machinev1.Condition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: since}
	}
	waits := func(kind machinev1.ConditionType, why machinev1.Condition) machinev1.Condition {
		return machinev1.Condition{Type: kind, Status: corev1.ConditionFalse, Reason: why.Reason, Message: why.Message}
	}
	drainable := holds(machinev1.MachineDrainable, from.Deletion.DrainStarted)
	drained := holds(machinev1.MachineDrained, from.Deletion.DrainEnded)
	if drain, draining := all.Drain(); draining {
		return []machinev1.Condition{drainable, waits(machinev1.MachineDrained, drain)}
	}
	switch deleting.Reason {
	case "WaitingForPreDrainHook":
		return []machinev1.Condition{waits(machinev1.MachineDrainable, deleting)}
	case "WaitingForPreTerminateHook":
		return []machinev1.Condition{drainable, drained, waits(machinev1.MachineTerminable, deleting)}
	case "WaitingForVolumeDetach", "WaitingForInfrastructureDeletion", "WaitingForBootstrapDeletion", "DeletingNode", "DeletionCompleted":
		return []machinev1.Condition{drainable, drained, waits("Deleted", deleting)}
	}
	// An error hides the step, but a wait for volumes has begun only after the drain.
	if !from.Deletion.DrainEnded.IsZero() || all.Of("DrainingSucceeded").Status == corev1.ConditionTrue {
		return []machinev1.Condition{drainable, drained}
	}
	return nil
}

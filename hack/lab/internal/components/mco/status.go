package mco

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
)

const operatorName = "machine-config"

func poolStatus(pool *mcfgv1.MachineConfigPool, nodes []*corev1.Node) *mcfgv1.MachineConfigPoolStatus {
	target := targetLine(pool)
	status := &mcfgv1.MachineConfigPoolStatus{
		ObservedGeneration: pool.Generation, MachineCount: int32(len(nodes)),
		Configuration: pool.Status.Configuration, OSImageStream: pool.Status.OSImageStream,
		Conditions: slices.Clone(pool.Status.Conditions),
	}
	var complaints []string
	for _, node := range nodes {
		if done(node) && aimed(node, pool) {
			status.UpdatedMachineCount++
			if healthy(node) {
				status.ReadyMachineCount++
			}
		}
		if unavailable(node) {
			status.UnavailableMachineCount++
		}
		if failing(node) && node.Annotations[machineconfig.DesiredConfig] != "" {
			status.DegradedMachineCount++
			complaints = append(complaints, fmt.Sprintf("Node %s is reporting: %q", node.Name, node.Annotations[machineconfig.Reason]))
		}
	}
	updated := status.ReadyMachineCount == status.MachineCount && status.UnavailableMachineCount == 0 && !building(pool)
	var updatedMessage, updatingMessage, degradedReason string
	switch {
	case updated:
		status.Configuration, updatedMessage = pool.Spec.Configuration, "All nodes are updated with "+target
		status.OSImageStream = pool.Spec.OSImageStream
	case pool.Spec.Paused:
		updatingMessage = "Pool is paused; will not update to " + target
	case building(pool):
		updatingMessage = "Pool is waiting for OS image build to complete (mosb: " + pool.Name + ")"
	case imageOf(pool) != "": // This is the wording of 4.23, which hides the image.
		updatingMessage = "Pool is waiting for nodes to apply OS image (mosb: " + pool.Name + ")"
	default:
		updatingMessage = "All nodes are updating to " + target
	}
	if len(complaints) > 0 {
		degradedReason = fmt.Sprintf("%d nodes are reporting degraded status on sync", len(complaints))
	}
	setCondition(status, mcfgv1.MachineConfigPoolUpdated, updated, "", updatedMessage)
	setCondition(status, mcfgv1.MachineConfigPoolUpdating, !updated && !pool.Spec.Paused, "", updatingMessage)
	setCondition(status, mcfgv1.MachineConfigPoolNodeDegraded, len(complaints) > 0, degradedReason, strings.Join(complaints, ", "))
	setCondition(status, mcfgv1.MachineConfigPoolDegraded,
		len(complaints) > 0 || holds(status, mcfgv1.MachineConfigPoolRenderDegraded), "", "")
	return status
}

// holds reports whether a pool's condition is true.
func holds(status *mcfgv1.MachineConfigPoolStatus, kind mcfgv1.MachineConfigPoolConditionType) bool {
	return slices.ContainsFunc(status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool {
		return c.Type == kind && c.Status == corev1.ConditionTrue
	})
}

func setCondition(status *mcfgv1.MachineConfigPoolStatus, kind mcfgv1.MachineConfigPoolConditionType, value bool, reason, message string) {
	condition := mcfgv1.MachineConfigPoolCondition{
		Type: kind, Status: truth[corev1.ConditionStatus](value), Reason: reason, Message: message, LastTransitionTime: metav1.Now(),
	}
	for i, old := range status.Conditions {
		if old.Type == kind {
			if old.Status == condition.Status {
				condition.LastTransitionTime = old.LastTransitionTime
			}
			status.Conditions[i] = condition
			return
		}
	}
	status.Conditions = append(status.Conditions, condition)
}

func truth[Status ~string](value bool) Status {
	if value {
		return "True"
	}
	return "False"
}

func (s *standIn) updateStatus(ctx context.Context, pool *mcfgv1.MachineConfigPool, status *mcfgv1.MachineConfigPoolStatus) error {
	if equality.Semantic.DeepEqual(&pool.Status, status) {
		return nil
	}
	pool.Status = *status
	return s.client.Status().Update(ctx, pool)
}

// syncOperator makes the ClusterOperator follow the pools.
func (o *operator) syncOperator(ctx context.Context, _ string) error {
	var pools mcfgv1.MachineConfigPoolList
	if err := o.Cache.List(ctx, &pools); err != nil {
		return err
	}
	var co configv1.ClusterOperator
	if err := o.client.Get(ctx, client.ObjectKey{Name: operatorName}, &co); err != nil {
		return err
	}
	conditions := operatorConditions(pools.Items, openshift.Version)
	if o.Faults.Active(fault.MCODegradesOnScaleDown) {
		var machines machinev1.MachineList
		if err := o.Cache.List(ctx, &machines); err != nil {
			return err
		}
		degradeOnScaleDown(conditions, machines.Items)
	}
	if o.Faults.Active(fault.MCOStaysDegraded) {
		o.stayDegraded(conditions, pools.Items)
	}
	for i := range conditions {
		conditions[i].LastTransitionTime = metav1.Now()
		for _, old := range co.Status.Conditions {
			if old.Type == conditions[i].Type && old.Status == conditions[i].Status {
				conditions[i].LastTransitionTime = old.LastTransitionTime
			}
		}
	}
	co.Status.Conditions = conditions
	co.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: openshift.Version}}
	if err := kube.WritingAs(o.client, kube.MachineConfigOperator).Status().Update(ctx, &co); err != nil {
		return err
	}
	// No event marks the end of the operator's patience, so the loop must come back.
	for _, pool := range pools.Items {
		if holds(&pool.Status, mcfgv1.MachineConfigPoolDegraded) {
			return fmt.Errorf("pool %s is Degraded, retrying", pool.Name)
		}
	}
	return nil
}

// outlastsPatience reports whether a pool has been Degraded for the ten minutes that the operator allows for each control-plane node.
func outlastsPatience(pool *mcfgv1.MachineConfigPool, pools []mcfgv1.MachineConfigPool) bool {
	var patience time.Duration
	for _, each := range pools {
		if each.Name == machineconfig.Master {
			patience = time.Duration(each.Status.MachineCount) * 10 * time.Minute
		}
	}
	return slices.ContainsFunc(pool.Status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool {
		return c.Type == mcfgv1.MachineConfigPoolDegraded && time.Since(c.LastTransitionTime.Time) > patience
	})
}

func degradedForPool(pool, version string) configv1.ClusterOperatorStatusCondition {
	return configv1.ClusterOperatorStatusCondition{
		Type: configv1.OperatorDegraded, Status: configv1.ConditionTrue, Reason: "RequiredPoolsFailed",
		Message: "Failed to resync " + version + " because: MachineConfigPool " + pool + " is not ready, retrying",
	}
}

// operatorConditions follows the real operator: any degraded pool blocks upgrades, and in time degrades the operator itself.
// For the master pool the lab does not wait.
func operatorConditions(pools []mcfgv1.MachineConfigPool, version string) []configv1.ClusterOperatorStatusCondition {
	degraded := configv1.ClusterOperatorStatusCondition{Type: configv1.OperatorDegraded, Status: configv1.ConditionFalse}
	upgradeable := configv1.ClusterOperatorStatusCondition{
		Type: configv1.OperatorUpgradeable, Status: configv1.ConditionTrue, Reason: "AsExpected",
	}
	for _, pool := range pools {
		if !holds(&pool.Status, mcfgv1.MachineConfigPoolDegraded) {
			continue
		}
		upgradeable.Status, upgradeable.Reason = configv1.ConditionFalse, "DegradedPool"
		upgradeable.Message = "One or more machine config pools are degraded; see `oc get mcp`"
		if pool.Name == machineconfig.Master || outlastsPatience(&pool, pools) {
			degraded = degradedForPool(pool.Name, version)
		}
	}
	return []configv1.ClusterOperatorStatusCondition{
		{
			Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue, Reason: "AsExpected",
			Message: "Cluster has deployed " + version,
		},
		{Type: configv1.OperatorProgressing, Status: configv1.ConditionFalse, Message: "Cluster version is " + version},
		degraded, upgradeable,
	}
}

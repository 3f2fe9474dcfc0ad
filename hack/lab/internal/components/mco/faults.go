package mco

import (
	"context"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
	"github.com/nodelife/nodelife/hack/lab/internal/pki"
)

// unsupportedVersion is newer than any that the lab's hosts take.
const unsupportedVersion = "3.6.0"

// overlooks reports whether a fault keeps the pool controller from giving a node its target.
func (s *standIn) overlooks(ctx context.Context, node *corev1.Node, target string) (bool, error) {
	desired := node.Annotations[machineconfig.DesiredConfig]
	if desired == "" {
		return s.Faults.Active(fault.MCCSkipsBareNode), nil
	}
	if desired == target {
		return s.Faults.Active(fault.MCCWithholdsImage), nil // Only the node's image can be out of date.
	}
	if failing(node) && s.Faults.Active(fault.MCCNeverRescuesNode) {
		return true, nil
	}
	if !s.Faults.Active(fault.MCCNeverRollsBack) {
		return false, nil
	}
	var from, to mcfgv1.MachineConfig
	err := s.client.Get(ctx, client.ObjectKey{Name: desired}, &from)
	if err == nil {
		err = s.client.Get(ctx, client.ObjectKey{Name: target}, &to)
	}
	return err == nil && to.CreationTimestamp.Before(&from.CreationTimestamp), client.IgnoreNotFound(err)
}

func (o *operator) ignitionCertificate() pki.Pair {
	if o.Faults.Active(fault.IgnitionCertWithoutSANs) {
		return o.withoutSANs
	}
	return o.ControlPlane.Serving
}

// stayDegraded changes the operator's conditions while a pool exists that it has seen Degraded. Only its sync calls it.
func (o *operator) stayDegraded(conditions []configv1.ClusterOperatorStatusCondition, pools []mcfgv1.MachineConfigPool) {
	isDegraded := func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == configv1.OperatorDegraded }
	remembered := map[string]bool{}
	for _, pool := range pools {
		if o.onceDegraded[pool.Name] || holds(&pool.Status, mcfgv1.MachineConfigPoolDegraded) {
			remembered[pool.Name] = true
			conditions[slices.IndexFunc(conditions, isDegraded)] = degradedForPool(pool.Name, openshift.Version)
		}
	}
	o.onceDegraded = remembered
}

// degradeOnScaleDown changes the operator's conditions if several Machines are being deleted.
func degradeOnScaleDown(conditions []configv1.ClusterOperatorStatusCondition, machines []machinev1.Machine) {
	leaving := slices.DeleteFunc(machines, func(m machinev1.Machine) bool { return m.DeletionTimestamp == nil })
	for i := range conditions {
		if c := &conditions[i]; c.Type == configv1.OperatorDegraded && len(leaving) > 1 {
			c.Status, c.Reason = configv1.ConditionTrue, "MachineConfigDaemonFailed"
			c.Message = "daemonset machine-config-daemon is not ready"
		}
	}
}

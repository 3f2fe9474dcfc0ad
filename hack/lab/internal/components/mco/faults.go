package mco

import (
	"context"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/machineconfig"
	"github.com/nodelife/nodelife/hack/lab/internal/pki"
)

// unsupportedVersion is newer than any that the lab's hosts take.
const unsupportedVersion = "3.6.0"

// overlooks reports whether a fault keeps the pool controller from giving a node its target.
func (o *standIn) overlooks(ctx context.Context, node *corev1.Node, target string) (bool, error) {
	desired := node.Annotations[machineconfig.DesiredConfig]
	if desired == "" {
		return o.Faults.Active(fault.MCCSkipsBareNode), nil
	}
	if desired == target {
		return o.Faults.Active(fault.MCCWithholdsImage), nil // Only its image can be due.
	}
	if !o.Faults.Active(fault.MCCNeverRollsBack) {
		return false, nil
	}
	var from, to mcfgv1.MachineConfig
	err := o.client.Get(ctx, client.ObjectKey{Name: desired}, &from)
	if err == nil {
		err = o.client.Get(ctx, client.ObjectKey{Name: target}, &to)
	}
	return err == nil && to.CreationTimestamp.Before(&from.CreationTimestamp), client.IgnoreNotFound(err)
}

func (o *operator) ignitionCertificate() pki.Pair {
	if o.Faults.Active(fault.IgnitionCertWithoutSANs) {
		return o.withoutSANs
	}
	return o.ControlPlane.Serving
}

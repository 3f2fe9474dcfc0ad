package mco

import (
	"context"
	"crypto/tls"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The faults that the controllers and the Ignition server carry.
const (
	FaultNeverUncordons   = "mcc-never-uncordons"
	FaultSkipsDrain       = "mcc-skips-drain"
	FaultNeverRollsBack   = "mcc-never-rolls-back"
	FaultNoDesiredConfig  = "mcc-skips-bare-node"
	FaultWithholdsImage   = "mcc-withholds-image"
	FaultIgnitionTooNew   = "ignition-spec-too-new"
	FaultNamelessIgnition = "ignition-cert-without-sans"
)

// unsupportedVersion is newer than any that the lab's hosts take.
const unsupportedVersion = "3.6.0"

// overlooks reports whether a fault keeps the pool controller from giving a node its target.
func (o *operator) overlooks(ctx context.Context, node *corev1.Node, target string) (bool, error) {
	desired := node.Annotations[DesiredConfig]
	if desired == "" {
		return o.Faults.Active(FaultNoDesiredConfig), nil
	}
	if desired == target {
		return o.Faults.Active(FaultWithholdsImage), nil // Only its image can be due.
	}
	if !o.Faults.Active(FaultNeverRollsBack) {
		return false, nil
	}
	var from, to mcfgv1.MachineConfig
	err := o.client.Get(ctx, client.ObjectKey{Name: desired}, &from)
	if err == nil {
		err = o.client.Get(ctx, client.ObjectKey{Name: target}, &to)
	}
	return err == nil && to.CreationTimestamp.Before(&from.CreationTimestamp), client.IgnoreNotFound(err)
}

func (o *operator) ignitionCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if o.Faults.Active(FaultNamelessIgnition) {
		return &o.ServingWithoutSANs, nil
	}
	return &o.Serving, nil
}

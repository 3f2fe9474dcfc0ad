package snapshot

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
)

// Runs is what a cluster says of the suite's own runs.
type Runs struct {
	// Ledger and Lease are nil if there is none, or if none was read.
	Ledger *corev1.ConfigMap
	Lease  *coordinationv1.Lease
	// Renewed is when the Lease was last renewed.
	Renewed time.Time
	// LeasesRead is true if a missing Lease does not exist.
	LeasesRead bool
}

func reduceConfigMap(object *corev1.ConfigMap) func(*Snapshot) {
	if object.Name != facts.LedgerName {
		return nil
	}
	return func(s *Snapshot) { s.Ledger = object }
}

func reduceLease(object *coordinationv1.Lease) func(*Snapshot) {
	if object.Name != facts.LeaseName {
		return nil
	}
	// Managed fields are by the API server's clock, and renewTime by the holder's, which may be wrong.
	renewed := lastEdit(object, "renewTime")
	if renewed.IsZero() && object.Spec.RenewTime != nil {
		renewed = object.Spec.RenewTime.Time
	}
	return func(s *Snapshot) { s.Lease, s.Renewed = object, renewed }
}

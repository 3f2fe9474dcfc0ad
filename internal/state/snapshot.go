package state

import (
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Add takes over an object and drops the bulk of it that no stage reads. Other kinds are ignored.
func (c *Cluster) Add(object metav1.Object) {
	TrimManagedFields(object)
	switch typed := object.(type) {
	case *corev1.Node:
		typed.Status.Images, typed.Status.Capacity, typed.Status.Allocatable = nil, nil, nil
		c.Nodes[typed.Name] = typed
	case *machinev1.Machine:
		typed.Spec.ProviderSpec.Value = nil
		c.Machines[typed.Name] = typed
	case *mcfgv1.MachineConfigPool:
		c.Pools[typed.Name] = typed
	case *certificatesv1.CertificateSigningRequest:
		if csr := ParseCSR(typed); csr != nil {
			c.CSRs[csr.Name] = csr
		}
	}
}

// Clock returns the time of a snapshot, or the API server's time now for a state that is kept current.
func (c *Cluster) Clock() time.Time {
	if c.Taken.IsZero() {
		return c.ServerTime()
	}
	return c.Taken
}

// Age returns how long before the snapshot something happened, or 0 for a state that is kept current.
func (c *Cluster) Age(of time.Time) time.Duration {
	if c == nil || c.Taken.IsZero() {
		return 0
	}
	return max(0, c.Taken.Sub(of))
}

// Latest returns the latest of some times.
func Latest(times ...time.Time) (latest time.Time) {
	for _, t := range times {
		if t.After(latest) {
			latest = t
		}
	}
	return latest
}

// TimeOf returns an optional timestamp's time, which is zero if there is none.
func TimeOf(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.Time
}

// Package statetest makes the objects of an imaginary healthy cluster on AWS, so that a check can be tested without a cluster.
// Hosts are numbered from 0, and host 0 is the control plane.
package statetest

import (
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/state"
)

// Healthy is a snapshot of hosts 0 to n-1, whose CSRs have been swept. Its Clock stands still.
func Healthy(n int) *state.Cluster { return statetest.Healthy(n) }

// Node is the Node of host i.
func Node(i int) *corev1.Node { return statetest.Node(i) }

// Machine is the Machine of host i.
func Machine(i int) *machinev1.Machine { return statetest.Machine(i) }

// Pool is a settled pool of that size, which selects the role of its name.
func Pool(name string, size int) *mcfgv1.MachineConfigPool { return statetest.Pool(name, size) }

// Request is a kubelet's pending CSR of that age: a serving one if it has SANs, and otherwise a first client one.
func Request(name, node string, age time.Duration, sans ...string) *certificatesv1.CertificateSigningRequest {
	return statetest.Request(name, node, age, sans...)
}

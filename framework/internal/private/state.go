package private

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/platform"
)

// Cluster is the rest of a state.Cluster.
type Cluster struct {
	// Described holds the traits that the platform's adapter gave, if it gave any.
	Described *platform.Traits
	// Operators holds the machine-config ClusterOperator, in a state that is kept current.
	Operators map[string]*configv1.ClusterOperator
	// MachineSets, HealthChecks and MachineConfigs hold what tells who made a change, in such a state. The configs lack their specs.
	MachineSets    map[string]*machinev1.MachineSet
	HealthChecks   map[string]*machinev1.MachineHealthCheck
	MachineConfigs map[string]*mcfgv1.MachineConfig
	// Taken is when a snapshot was made, by the cluster's clock. It is zero for a state that is kept current.
	Taken time.Time
	// Gaps holds the kinds that were not read in full.
	Gaps map[tracked.Kind]tracked.Gap

	tracked.History
}

// Age returns how long before the snapshot something happened, or 0 for a state that is kept current.
func (c *Cluster) Age(of time.Time) time.Duration {
	if c.Taken.IsZero() {
		return 0
	}
	return max(0, c.Taken.Sub(of))
}

// Host is the rest of a state.Host.
type Host struct {
	// Vanished is true when a snapshot holds nothing of its Node but its Machine's reference.
	Vanished bool
	// Findings belongs to package probed, whose types build on state's and so cannot be named here.
	Findings any
}

// Target is the whole of a state.Target.
type Target struct {
	// Node or Machine names the host.
	Node, Machine string
	// Since, if set, is the time before which a Node or a CSR belongs to a namesake.
	Since time.Time
	// Before is the Node as it was before the wait.
	Before *corev1.Node
	// Replaced is true if Before has been deleted, and its successor is meant.
	Replaced bool
}

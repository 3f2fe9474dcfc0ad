// Package tracked names the kinds of object that the suite follows, and holds what it knows of them besides their present form.
package tracked

// Kind is a kind of object that a state.Cluster holds.
type Kind string

// The kinds, as a reader would name them.
const (
	Nodes     Kind = "Nodes"
	Machines  Kind = "Machines"
	CSRs      Kind = "CSRs"
	Pools     Kind = "MachineConfigPools"
	Operators Kind = "ClusterOperators"

	// These three are watched only to learn who made a change.
	MachineSets    Kind = "MachineSets"
	HealthChecks   Kind = "MachineHealthChecks"
	MachineConfigs Kind = "MachineConfigs"
)

// MachineConfigOperator is the one ClusterOperator that is watched.
const MachineConfigOperator = "machine-config"

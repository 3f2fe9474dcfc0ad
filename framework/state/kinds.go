package state

// Kind is a kind of object that a [Cluster] holds.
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

// Gap says why the lack of an object proves nothing.
type Gap int

const (
	// Complete is no gap: every object of the kind was read.
	Complete Gap = iota
	// Absent is a kind of which a dump has no file. A must-gather looks the same
	// whether the cluster had none or nobody asked for them.
	Absent
	// Partial is a kind of which some or all could not be read.
	Partial
)

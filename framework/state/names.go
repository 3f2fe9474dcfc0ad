package state

// Where OpenShift keeps the parts that a node's life depends on.
const (
	MachineNamespace = "openshift-machine-api"
	// ClusterAPINamespace holds what Cluster API has of the cluster itself. See [ByClusterAPI].
	ClusterAPINamespace = "openshift-cluster-api"
	MCONamespace        = "openshift-machine-config-operator"
	// DaemonName is the machine-config daemon's DaemonSet and its container.
	DaemonName = "machine-config-daemon"
)

const (
	// Domain starts the key of every label, annotation and taint of the suite's, and is the owner of its lifecycle hooks.
	Domain = "nodelife.github.io"
	// MarkLabel holds the mark of the run that made an object.
	MarkLabel = Domain + "/run"
)

// The annotations and labels through which OpenShift manages a Node.
const (
	MCOPrefix         = "machineconfiguration.openshift.io/"
	CurrentConfig     = MCOPrefix + "currentConfig"
	DesiredConfig     = MCOPrefix + "desiredConfig"
	ConfigState       = MCOPrefix + "state"
	ConfigReason      = MCOPrefix + "reason"
	DesiredDrain      = MCOPrefix + "desiredDrain"
	MachineAnnotation = "machine.openshift.io/machine"
	MachineSetLabel   = "machine.openshift.io/cluster-api-machineset"
	RolePrefix        = "node-role.kubernetes.io/"
)

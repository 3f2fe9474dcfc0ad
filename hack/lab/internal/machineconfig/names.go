// Package machineconfig holds the names by which the machine-config operator's parts know each other.
package machineconfig

// Namespace holds the daemon's pods, which carry DaemonLabel=DaemonName.
const (
	Namespace   = "openshift-machine-config-operator"
	DaemonLabel = "k8s-app"
	DaemonName  = "machine-config-daemon"
)

// Prefix begins the operator's labels and annotations.
const Prefix = "machineconfiguration.openshift.io/"

// The Node annotations through which the controllers and the daemon talk.
const (
	CurrentConfig    = Prefix + "currentConfig"
	DesiredConfig    = Prefix + "desiredConfig"
	CurrentImage     = Prefix + "currentImage"
	DesiredImage     = Prefix + "desiredImage"
	State            = Prefix + "state"
	Reason           = Prefix + "reason"
	DesiredDrain     = Prefix + "desiredDrain"
	LastAppliedDrain = Prefix + "lastAppliedDrain"
	PostConfigAction = Prefix + "post-config-action"
	Topology         = Prefix + "controlPlaneTopology"
)

// The values of State.
const (
	Done           = "Done"
	Working        = "Working"
	Degraded       = "Degraded"
	Unreconcilable = "Unreconcilable"
)

// A value of DesiredDrain is one of these and a config's name.
const (
	Drain    = "drain-"
	Uncordon = "uncordon-"
)

// ListNodesRole lets the real daemon list Nodes as its kubelet. It names a ClusterRole and its binding.
const ListNodesRole = "machine-config-daemon-lists-nodes"

// InitialAnnotationsFile comes with Ignition and tells a new Node's daemon its config.
const InitialAnnotationsFile = "/etc/machine-config-daemon/node-annotations.json"

// The pools that every cluster has.
const (
	Master = "master"
	Worker = "worker"
)

// The annotations of a pool that stand for its MachineOSConfig, and for a MachineOSBuild that has not ended.
// A new host always boots the base image, as it does when the layered one is in the internal registry.
const (
	Layered  = "lab.invalid/layered"
	Building = "lab.invalid/building"
)

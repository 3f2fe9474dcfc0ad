// Package mco stands in for the machine-config operator, less its daemon: the render,
// pool and drain controllers, the ClusterOperator and the Ignition server.
package mco

// Namespace holds the daemon's pods, which carry DaemonLabel=DaemonName.
const (
	Namespace   = "openshift-machine-config-operator"
	DaemonLabel = "k8s-app"
	DaemonName  = "machine-config-daemon"
)

const prefix = "machineconfiguration.openshift.io/"

// The Node annotations through which the controllers and the daemon talk.
const (
	CurrentConfig    = prefix + "currentConfig"
	DesiredConfig    = prefix + "desiredConfig"
	CurrentImage     = prefix + "currentImage"
	DesiredImage     = prefix + "desiredImage"
	State            = prefix + "state"
	Reason           = prefix + "reason"
	DesiredDrain     = prefix + "desiredDrain"
	LastAppliedDrain = prefix + "lastAppliedDrain"
	PostConfigAction = prefix + "post-config-action"
	Topology         = prefix + "controlPlaneTopology"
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

// InitialAnnotationsFile comes with Ignition and tells a new Node's daemon its config.
const InitialAnnotationsFile = "/etc/machine-config-daemon/node-annotations.json"

// The pools that every cluster has.
const (
	Master = "master"
	Worker = "worker"
)

// Package snapshot holds all that an audit knows of a cluster at one moment: the state that the
// stages judge, the objects around it, and the evidence for a likely cause. A dump or a live cluster fills it.
package snapshot

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodelife/nodelife/framework/state"
)

// Snapshot is a cluster at one moment. Anything but Cluster may be missing.
type Snapshot struct {
	Cluster *state.Cluster
	// NodesRead is when the Nodes were read, or zero if that is in doubt. A gathering may have gone on long after.
	NodesRead time.Time
	// Began is the earliest moment at which anything may have been read.
	Began time.Time

	Infrastructure *configv1.Infrastructure
	Version        *configv1.ClusterVersion
	Network        *configv1.Network
	Operators      map[string]*configv1.ClusterOperator
	MachineSets    map[string]*machinev1.MachineSet
	// ClusterAPI is apart from the Machine API's objects until [Snapshot.ByAuthority] is called.
	ClusterAPI ClusterAPI
	// Guests holds the Machines of the clusters that this one manages, and NodePools the conditions of their pools, by NAMESPACE/NAME.
	Guests    map[string]Guest
	NodePools map[string]Conditions
	System    SystemPods
	// NetworkCSRs holds the requests of the network's components, by node.
	NetworkCSRs map[string][]NetworkCSR
	// These say by when a Machine had its labels and taints, a MachineSet its replicas and a pool its config, where managed fields tell.
	MachineEdited, SetEdited, PoolEdited map[string]time.Time

	Runs
	Evidence
	// Consoles holds those that were asked for, by the host's name.
	Consoles map[string]Console
	// Unread lists what the user was not allowed to list, beyond the cluster's own gaps.
	Unread []*Kind
}

// Console is the end of a host's console, or why it could not be read. Nothing in it is redacted.
type Console struct {
	Output string
	Err    error
}

// New returns a snapshot that holds only a state, whose Nodes were read when that was taken.
func New(c *state.Cluster) *Snapshot {
	return &Snapshot{
		Cluster: c, NodesRead: c.Taken, Began: c.Taken,
		Operators: map[string]*configv1.ClusterOperator{}, MachineSets: map[string]*machinev1.MachineSet{},
		ClusterAPI: ClusterAPI{
			Machines: map[string]*machinev1.Machine{}, Sets: map[string]*machinev1.MachineSet{},
			MachineEdited: map[string]time.Time{}, SetEdited: map[string]time.Time{}, Complaints: map[string]string{},
		},
		NetworkCSRs: map[string][]NetworkCSR{},
		Guests:      map[string]Guest{}, NodePools: map[string]Conditions{},
		System: SystemPods{
			Read: c.Taken, Total: map[DaemonSet]int{}, Ready: map[Revision]int{},
			Serving: map[string][]DaemonSet{}, Down: map[string][]DownPod{},
		},
		MachineEdited: map[string]time.Time{}, SetEdited: map[string]time.Time{}, PoolEdited: map[string]time.Time{},
	}
}

// Add takes over an object of one of the [Kinds], and ignores any other.
func (s *Snapshot) Add(object state.Object) {
	if add := Reduce(object); add != nil {
		add(s)
	}
}

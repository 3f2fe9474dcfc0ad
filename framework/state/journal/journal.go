// Package journal lists what has happened to a cluster's nodes, with the evidence of who did it.
package journal

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/stage"
)

// What is the kind of an entry in the journal.
type What string

// The changes, each of which somebody must answer for.
const (
	Cordon What = "cordon"
	// Drain is the machine-config daemon's request for a drain.
	Drain What = "drain"
	Taint What = "taint"
	// NewConfig is another desiredConfig or desiredImage on a Node.
	NewConfig What = "new config"
	// Degraded is a machine-config daemon that has become Degraded or Unreconcilable.
	Degraded What = "degraded"
	Reboot   What = "reboot"
	// Lapse is a Node that has stopped being Ready.
	Lapse           What = "lapse"
	NodeDeletion    What = "Node deletion"
	MachineDeletion What = "Machine deletion"
	// Render is another rendered config for a pool.
	Render What = "render"
	// Pause is a MachineConfigPool that was paused.
	Pause What = "pause"
)

// Changes lists the kinds of change, the gravest first.
var Changes = []What{NodeDeletion, MachineDeletion, Reboot, Lapse, NewConfig, Degraded, Cordon, Drain, Taint, Render, Pause}

// Stage returns the stage at which a change of this kind is reported, or "" for a kind that is only evidence.
func (w What) Stage() stage.Stage {
	switch w {
	case NodeDeletion, MachineDeletion:
		return stage.Removed
	case Reboot:
		return stage.Identity
	case Lapse:
		return stage.Ready
	case NewConfig, Degraded, Render, Pause:
		return stage.MachineConfig
	case Cordon, Drain:
		return stage.Drain
	case Taint:
		return stage.Workload
	}
	return ""
}

// The other entries are only evidence of who made a change.
const (
	Registration What = "registration"
	// UpdateEnd is a Node that is Done with its new config.
	UpdateEnd What = "end of an update"
	// PoolMove is a Node that another pool now selects.
	PoolMove What = "pool move"
	// ScaleDown is a MachineSet with fewer replicas, or its deletion.
	ScaleDown What = "scale-down"
	// ConfigEdit is a MachineConfig that was created, changed or deleted.
	ConfigEdit   What = "config edit"
	UpgradeBegin What = "beginning of an upgrade"
	UpgradeEnd   What = "end of an upgrade"
	// Ask is a step of this run that is about to cause changes to a host.
	Ask What = "ask"
	// Interruption is an Ask that --interrupt makes beside the scenario's steps. It holds until its InterruptionEnd.
	Interruption    What = "interruption"
	InterruptionEnd What = "end of an interruption"
	// Proof is a host on which this run has just seen an ordinary pod start.
	Proof What = "proof"
	// Handover says which scenario of this run has a host from now on.
	Handover What = "handover"
)

// Entry is one thing that was seen to happen. It holds no API object, since a watch keeps thousands of entries.
type Entry struct {
	// Seq counts from 1, in the order in which the entries were heard of. The watches of two kinds may be some seconds apart.
	Seq  int
	What What
	// At is when it was heard of. Stamp is the time that the object itself gives, or zero.
	At, Stamp time.Time

	// Node, UID and Machine name the host, as far as it has them. Set and Pool are the host's, or the entry's own subject.
	Node, Machine, Set, Pool string
	UID                      types.UID

	// By is the field manager that made the write, or "" if the API names none.
	By string
	// Value is the taint's key, the new config, the MachineConfig's name, the delete annotation, or the scenario of a handover.
	Value string
	// Detail is for people.
	Detail string
	// Count is the number of replicas that a scale-down takes away.
	Count int
	// Pools are those that select an edited MachineConfig.
	Pools []string
	// Purpose is what the step of an Ask is meant to cause, and SideEffects are the other changes that the step may cause.
	Purpose     What
	SideEffects []What

	// Found is true if it was under way when the journal was opened.
	Found bool
	// Unseen is true if it happened while the API was unreachable, so that the watches may have missed its cause.
	Unseen bool
	// NearOutage is true of a lapse or a Degraded daemon that a loss of the API could cause.
	NearOutage bool
	// Deleted is true of a MachineSet or a MachineConfig that has gone.
	Deleted bool
	// Generated is true of a MachineConfig that a controller makes out of other settings.
	Generated bool
	// FromSettings is true of one that comes from a KubeletConfig or its like, if the controller's own version has not changed.
	FromSettings bool
	// Surplus is true of a deleted Machine that had no Node, if its MachineSet has all its replicas without it, soon after an outage.
	Surplus bool
	// HealthCheck names a MachineHealthCheck that had a reason to delete the Machine.
	HealthCheck string

	Situation
}

// Situation is how a host stood when an entry was made.
type Situation struct {
	// Mark identifies the run that made the host, or the pool, MachineSet or MachineConfig that the entry is about.
	Mark string
	// CordonedBy is the field manager of its cordon, if it has one.
	CordonedBy string
	// Taints are the keys of the Node's taints, without those that only mirror its readiness or its cordon.
	Taints []string
	// Down is true if its Node was not Ready just before, or had only just become so.
	Down bool
	// Joining is true until its Node has been Ready and configured.
	Joining bool
	// Behind is true if its pool had a config or an image for it.
	Behind bool
	// OnTarget is true if its desiredConfig was its pool's.
	OnTarget     bool
	ControlPlane bool
	Spot         bool
	// Failed is true if its Machine had that phase.
	Failed bool
	// Remediating is true if a health check has asked Metal3 to reboot it.
	Remediating bool
	// LeavingClusterAPI is true if Cluster API has cordoned it, as far as the name of that cordon's writer tells.
	LeavingClusterAPI bool
}

// IsChange reports whether somebody must answer for the entry.
func (e *Entry) IsChange() bool { return !e.Found && slices.Contains(Changes, e.What) }

// IsAboutPool reports whether a change is to a pool, and not to a host.
func (e *Entry) IsAboutPool() bool { return e.Node == "" && e.Machine == "" }

// Subject names the Node, the Machine or the pool that a change is to.
func (e *Entry) Subject() string { return cmp.Or(e.Node, e.Machine, "pool "+e.Pool) }

// AsksFor reports whether the entry is an Ask or an Interruption that may cause that kind of change.
func (e *Entry) AsksFor(change What) bool {
	return (e.What == Ask || e.What == Interruption) && (e.Purpose == change || slices.Contains(e.SideEffects, change))
}

// SameHost reports whether two entries are about one host. A cloud gives a name out again, so the name counts last.
func (e *Entry) SameHost(other *Entry) bool {
	switch {
	case e.Machine != "" && other.Machine != "":
		return e.Machine == other.Machine
	case e.UID != "" && other.UID != "":
		return e.UID == other.UID
	}
	return e.Node != "" && e.Node == other.Node
}

// Journal is what has happened to a cluster's nodes, and what may explain it.
type Journal struct {
	// Open is false until the cluster has been read in full. No change is entered before that.
	Open bool
	// Run is the mark of this process's run. A watch and an audit have none.
	Run string
	// Entries has the oldest first.
	Entries []Entry
	// Last is the Seq of the latest entry.
	Last int
	// Nodes holds what is under way on each Node.
	Nodes map[types.UID]*Progress
}

// Progress is what the journal remembers of a Node between events, because the Node object does not say it.
type Progress struct {
	Pool string
	// Machine is the one that the Node had when it registered. If that is deleted at once, the Node never comes to name it.
	Machine string
	// Each of these lasts until the Node's daemon is Done.
	Joining, Updating, Failing bool
}

// Add appends an entry, with the next Seq.
func (j *Journal) Add(entry Entry) {
	j.Last++
	entry.Seq = j.Last
	j.Entries = append(j.Entries, entry)
}

// After returns the entries that follow the one with that Seq.
func (j *Journal) After(seq int) []Entry {
	return j.Entries[sort.Search(len(j.Entries), func(i int) bool { return j.Entries[i].Seq > seq }):]
}

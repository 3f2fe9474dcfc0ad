// Package actor says who made a change to a node, and on what evidence. A run, a watch and an audit all ask [Of],
// and each keeps only a table of the answers that it excuses.
//
// A change is put down to whoever set it off. The machine-config controller's cordon is a person's if that person's
// MachineConfig began the update. Whatever a node does that nothing has asked for is the product's.
package actor

import (
	"fmt"
	"time"

	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// Actor is who answers for a change.
type Actor string

// The actors.
const (
	// Suite is a run of nodelife, this one or another.
	Suite Actor = "the suite"
	// Product is OpenShift, acting unasked.
	Product Actor = "the product"
	// Person also stands for any tool or operator that works for one.
	Person      Actor = "a person"
	Autoscaler  Actor = "an autoscaler"
	SpotMarket  Actor = "a spot market"
	Remediation Actor = "a remediation"
	// Unknown is for a change that the product or a person could have made alike.
	Unknown Actor = "unknown"
)

// Course is the larger event that a change is a part of.
type Course string

// The courses.
const (
	// ByItself is for a change that belongs to no larger event.
	ByItself Course = ""
	Join     Course = "join"
	Update   Course = "update"
	// Upgrade is an update for a new release.
	Upgrade Course = "upgrade"
	Removal Course = "removal"
	// Maintenance is work on a node that somebody has cordoned or tainted for that.
	Maintenance Course = "maintenance"
	// Outage is a node's silence while the API was away.
	Outage Course = "outage"
	// Surplus is the removal of a Machine that a MachineSet has made too many, while it was out of touch with the API.
	Surplus Course = "surplus"
	// Earlier was under way when the journal was opened.
	Earlier Course = "earlier"
)

// Attribution is the answer of [Of].
type Attribution struct {
	Actor  Actor
	Course Course
	// Evidence completes "which is no finding as ..." and its like.
	Evidence string
	// Root is the Seq of the entry that began the course, or else the change's own.
	Root int
	// Provisional is true if the answer may yet change, as when a silent spot instance turns out to have been taken away.
	Provisional bool
}

// Lag is how far the watch of one kind may be behind that of another. Evidence that is heard of this late still counts.
const Lag = 10 * time.Second

// Of says who made a change. It reads nothing but the state, and may be asked again when that knows more.
// The change is an entry of the state's journal, or one from [StandingCordon], [StandingTaint] or [store.About].
func Of(c *state.Cluster, change journal.Entry) Attribution {
	s := story{cluster: c, journal: &c.Journal, change: &change}
	if change.Found {
		return Attribution{Actor: Unknown, Course: Earlier, Evidence: "it began before the cluster was first read", Root: change.Seq}
	}
	var answer *Attribution
	switch change.What {
	case journal.Cordon, journal.Drain:
		answer = s.cordonOrDrain()
	case journal.Taint:
		answer = s.taint()
	case journal.NewConfig:
		answer = s.newConfig()
	case journal.Render:
		answer = s.render()
	case journal.Pause:
		answer = s.written("pool " + change.Pool + " was paused")
	case journal.MachineDeletion:
		answer = s.machineDeletion()
	default:
		answer = s.unwritten()
	}
	return *answer
}

// OfWriter says whose program a field manager is.
func OfWriter(writer state.Writer) Actor {
	switch {
	case writer == "":
		return Unknown
	case writer == state.Suite:
		return Suite
	case writer == "cluster-autoscaler":
		return Autoscaler
	case writer.IsProduct():
		return Product
	}
	return Person
}

// StandingCordon is the cordon that a host has now, for a caller that did not see it come.
func StandingCordon(host state.Host) journal.Entry {
	entry := store.About(journal.Cordon, host)
	entry.By = entry.CordonedBy
	return entry
}

// StandingTaint returns the entry for a taint that a host has now. It names a field manager only if the journal saw the taint added.
func StandingTaint(host state.Host, key string) journal.Entry {
	standing := store.About(journal.Taint, host)
	standing.Value = key
	s := story{cluster: host.Cluster, journal: &host.Cluster.Journal, change: &standing}
	if entered := s.taintEntry(key); entered != nil {
		return *entered
	}
	return standing
}

// own attributes the change directly, with no earlier entry as its root.
func (s story) own(who Actor, course Course, format string, args ...any) *Attribution {
	return &Attribution{Actor: who, Course: course, Evidence: fmt.Sprintf(format, args...), Root: s.change.Seq}
}

// written attributes the change to the owner of its field manager. what describes the change, for the evidence.
func (s story) written(what string) *Attribution {
	if s.change.By == "" {
		return s.own(Unknown, ByItself, "%s, and managed fields do not say by whom", what)
	}
	return s.own(OfWriter(state.Writer(s.change.By)), ByItself, "%s with %s", what, s.change.By)
}

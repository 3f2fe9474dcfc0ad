package check

import (
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Invariant must hold of every node that a disruptive scenario was not given, unless the scenario waives it.
type Invariant struct {
	// Name is what a scenario waives it by.
	Name string
	// Stage is where a breach is reported.
	Stage stage.Stage
	// Judge compares a host as it was before the scenario with the same host now. Only now has a Cluster.
	// If the Node has been deleted, now has none.
	//
	// The built-in invariants have no Judge. The suite decides them from every change that it saw, and from who made each.
	Judge func(before, now state.Host) Verdict
}

// The built-in invariants.
var (
	// StaysReady is broken by a node that stopped being Ready, however briefly.
	StaysReady = Invariant{Name: "stays-ready", Stage: stage.Ready}
	// NotRebooted is broken by a node with a new boot ID.
	NotRebooted = Invariant{Name: "not-rebooted", Stage: stage.Identity}
	// NotRemoved is broken by the deletion of a Node or its Machine.
	NotRemoved = Invariant{Name: "not-removed", Stage: stage.Removed}
	// StaysSchedulable is broken by a cordon, a drain or a new taint.
	StaysSchedulable = Invariant{Name: "stays-schedulable", Stage: stage.Drain}
	// KeepsConfig is broken by another config, a Degraded daemon, or a pool that is paused or rendered anew.
	KeepsConfig = Invariant{Name: "keeps-config", Stage: stage.MachineConfig}
	// ReachesServices is broken by a node whose host network or whose pods have lost the kubernetes Service.
	// The suite requests that Service from every node for it, before the scenario and after.
	ReachesServices = Invariant{Name: "reaches-services", Stage: stage.ServiceNetwork}
	// KeepsStages is broken by a node that has lost any other stage that it held before. The breach is reported at that stage.
	KeepsStages = Invariant{Name: "keeps-stages", Stage: stage.Ready}
)

// Invariants returns the built-in invariants.
func Invariants() []Invariant {
	return []Invariant{StaysReady, NotRebooted, NotRemoved, StaysSchedulable, KeepsConfig, ReachesServices, KeepsStages}
}

// Since returns the check of the invariant for a host that was as before. The invariant must have a Judge.
func (i Invariant) Since(before state.Host) Check {
	return Check{Stage: i.Stage, Judge: func(now state.Host) Verdict { return i.Judge(before, now) }}
}

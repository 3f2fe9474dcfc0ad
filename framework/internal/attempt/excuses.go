package attempt

import (
	"fmt"
	"slices"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// ruling is what a run makes of one change.
type ruling int

const (
	// finding is a regression. It is the ruling on whatever no row of the table excuses.
	finding ruling = iota
	// untestable means that the scenario could not test.
	untestable
	// shown is an observation.
	shown
	// asked is the scenario's own doing, or was under way before it.
	asked
)

// excuses is the table of what a run excuses. The first row that fits decides, and an empty list fits anything.
var excuses = []struct {
	actors  []actor.Actor
	courses []actor.Course
	changes []journal.What
	ruling  ruling
}{
	{actors: []actor.Actor{actor.Suite}, ruling: asked},
	{actors: []actor.Actor{actor.Autoscaler, actor.SpotMarket}, ruling: shown},
	// Nodes come and go in any cluster, and none of these changes can hide what the scenario does to a node.
	{actors: []actor.Actor{actor.Person}, courses: []actor.Course{actor.Join, actor.Removal}, ruling: shown},
	{actors: []actor.Actor{actor.Person}, changes: []journal.What{journal.Cordon, journal.Taint, journal.Pause, journal.Render}, ruling: shown},
	{actors: []actor.Actor{actor.Person, actor.Remediation, actor.Unknown}, ruling: untestable},
}

func fits[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

// breaches says how each kind of change is reported.
var breaches = map[journal.What]struct {
	invariant check.Invariant
	stage     stage.Stage
	// cause takes "a bystander" or its like.
	cause string
}{
	journal.NodeDeletion:    {check.NotRemoved, stage.Removed, "%s's Node was deleted"},
	journal.MachineDeletion: {check.NotRemoved, stage.Removed, "%s's Machine was deleted"},
	journal.Reboot:          {check.NotRebooted, stage.Identity, "%s rebooted"},
	journal.Lapse:           {check.StaysReady, stage.Ready, "%s stopped being Ready"},
	journal.NewConfig:       {check.KeepsConfig, stage.MachineConfig, "%s was given another config"},
	journal.Degraded:        {check.KeepsConfig, stage.MachineConfig, "%s's machine-config daemon became Degraded"},
	journal.Cordon:          {check.StaysSchedulable, stage.Drain, "%s was cordoned"},
	journal.Drain:           {check.StaysSchedulable, stage.Drain, "%s was drained"},
	journal.Taint:           {check.StaysSchedulable, stage.Workload, "%s was tainted"},
	journal.Render:          {check.KeepsConfig, stage.MachineConfig, "%s was given another config"},
	journal.Pause:           {check.KeepsConfig, stage.MachineConfig, "%s was paused"},
}

// rulingOn applies the table, after the few exceptions that depend on the scenario.
func (a *Attempt) rulingOn(c *state.Cluster, change journal.Entry, by actor.Attribution) ruling {
	bystander := holderOf(c, change) == ""
	switch {
	case by.Root <= a.account.from && by.Actor != actor.Suite, bystander && a.waives(change, by):
		return asked
	case bystander && change.What == journal.NodeDeletion && by.Actor == actor.Unknown && by.Course == actor.ByItself && !change.Unseen:
		// Controllers have deleted the wrong Node when a scenario removed its own worker, and that leaves no more trace than this.
		return finding
	case bystander && change.What == journal.Reboot && by.Actor == actor.Suite && change.Mark == "" && by.Course == actor.Update:
		// The scenario's own MachineConfig has reached the cluster's nodes, and the scenario has not waived that.
		return untestable
	}
	for _, row := range excuses {
		if fits(row.actors, by.Actor) && fits(row.courses, by.Course) && fits(row.changes, change.What) {
			return row.ruling
		}
	}
	return finding
}

// waives covers what comes with a waived change too: the drain before a reboot or a removal.
func (a *Attempt) waives(change journal.Entry, by actor.Attribution) bool {
	return !a.keeps(breaches[change.What].invariant) ||
		(by.Course == actor.Update && !a.keeps(check.NotRebooted)) || (by.Course == actor.Removal && !a.keeps(check.NotRemoved))
}

func (a *Attempt) keeps(wanted check.Invariant) bool {
	return slices.ContainsFunc(a.Invariants, func(invariant check.Invariant) bool { return invariant.Name == wanted.Name })
}

func verdictOn(change journal.Entry, by actor.Attribution, r ruling, ownWorker bool) check.Verdict {
	subject := "a bystander"
	switch {
	case change.Node == "" && change.Machine == "":
		subject = "a pool"
	case ownWorker:
		subject = "the scenario's worker"
	}
	cause := fmt.Sprintf(breaches[change.What].cause, subject)
	switch {
	case r == untestable:
		return check.CouldNotTest(check.Terminal, whoseDoing(cause, by), by.Evidence, change.Detail)
	case r == finding && by.Provisional:
		return check.Unmet(check.Waiting, cause, change.Detail, by.Evidence)
	case r == finding:
		return check.Unmet(check.Terminal, cause, change.Detail, by.Evidence)
	}
	return check.Verdict{Status: check.NotApplicable}
}

const machineDeletedByHand = "somebody else deleted a worker's Machine"

// whoseDoing is the cause of "could not test". It holds no names or times.
func whoseDoing(cause string, by actor.Attribution) string {
	switch {
	case by.Course == actor.Outage:
		return cause + " around an outage of the API"
	case by.Actor == actor.Suite:
		return cause + " for the scenario's own config"
	case by.Actor == actor.Remediation:
		return "a node was remediated"
	case by.Course == actor.Removal:
		return machineDeletedByHand
	case by.Course == actor.Update, by.Course == actor.Upgrade:
		return configChangedByOthers
	case by.Actor == actor.Person:
		return "somebody else has worked on a node"
	}
	return cause + ", and nothing says by whom"
}

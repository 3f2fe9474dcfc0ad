package attempt

import (
	"fmt"
	"slices"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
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
	{
		actors:  []actor.Actor{actor.Person},
		changes: []journal.What{journal.Cordon, journal.Taint, journal.Pause, journal.Render},
		ruling:  shown,
	},
	{actors: []actor.Actor{actor.Person, actor.Remediation, actor.Unknown}, ruling: untestable},
}

func fits[T comparable](list []T, value T) bool {
	return len(list) == 0 || slices.Contains(list, value)
}

// breaches says how each kind of change is reported. Its stage is [journal.What.Stage].
var breaches = map[journal.What]struct {
	invariant check.Invariant
	// code follows "bystander-" or its like, and cause takes "a bystander".
	code, cause string
}{
	journal.NodeDeletion:    {check.NotRemoved, "node-deleted", "%s's Node was deleted"},
	journal.MachineDeletion: {check.NotRemoved, "machine-deleted", "%s's Machine was deleted"},
	journal.Reboot:          {check.NotRebooted, "rebooted", "%s rebooted"},
	journal.Lapse:           {check.StaysReady, "went-unready", "%s stopped being Ready"},
	journal.NewConfig:       {check.KeepsConfig, "given-config", "%s was given another config"},
	journal.Degraded:        {check.KeepsConfig, "became-degraded", "%s's machine-config daemon became Degraded"},
	journal.Cordon:          {check.StaysSchedulable, "was-cordoned", "%s was cordoned"},
	journal.Drain:           {check.StaysSchedulable, "was-drained", "%s was drained"},
	journal.Taint:           {check.StaysSchedulable, "was-tainted", "%s was tainted"},
	journal.Render:          {check.KeepsConfig, "given-config", "%s was given another config"},
	journal.Pause:           {check.KeepsConfig, "was-paused", "%s was paused"},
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

// waives reports whether the scenario has waived a change's invariant.
// Waiving reboots covers the rest of an update too, and waiving removals covers the drain before one.
func (a *Attempt) waives(change journal.Entry, by actor.Attribution) bool {
	return !a.keeps(breaches[change.What].invariant) ||
		(by.Course == actor.Update && !a.keeps(check.NotRebooted)) || (by.Course == actor.Removal && !a.keeps(check.NotRemoved))
}

func (a *Attempt) keeps(wanted check.Invariant) bool {
	return slices.ContainsFunc(a.Invariants, func(invariant check.Invariant) bool { return invariant.Name == wanted.Name })
}

func verdictOn(change journal.Entry, by actor.Attribution, r ruling, ownWorker bool) check.Verdict {
	subjectCode, subject := "bystander", "a bystander"
	switch {
	case change.IsAboutPool():
		subjectCode, subject = "pool", "a pool"
	case ownWorker:
		subjectCode, subject = "worker", "the scenario's worker"
	}
	breach := breaches[change.What]
	fault := check.NewFault(subjectCode+"-"+breach.code, fmt.Sprintf(breach.cause, subject))
	switch {
	case r == untestable:
		return whoseDoing(fault, by).CouldNotTest(check.Terminal, by.Evidence, change.Detail)
	case r == finding && by.Provisional:
		return fault.Unmet(check.Waiting, change.Detail, by.Evidence)
	case r == finding:
		return fault.Unmet(check.Terminal, change.Detail, by.Evidence)
	}
	return check.Verdict{Status: check.NotApplicable}
}

var machineDeletedByHand = check.NewFault("machine-deleted-by-others", "somebody else deleted a worker's Machine")

// whoseDoing is why a change that is not the product's means "could not test".
func whoseDoing(change check.Fault, by actor.Attribution) check.Fault {
	switch {
	case by.Course == actor.Outage:
		return check.NewFault(change.Code+"-around-outage", change.Cause+" around an outage of the API")
	case by.Actor == actor.Suite:
		return check.NewFault(change.Code+"-for-own-config", change.Cause+" for the scenario's own config")
	case by.Actor == actor.Remediation:
		return check.NewFault("remediated", "a node was remediated")
	case by.Course == actor.Removal:
		return machineDeletedByHand
	case by.Course == actor.Update, by.Course == actor.Upgrade:
		return configChangedByOthers
	case by.Actor == actor.Person:
		return check.NewFault("node-worked-on-by-others", "somebody else has worked on a node")
	}
	return check.NewFault(change.Code+"-by-unknown", change.Cause+", and nothing says by whom")
}

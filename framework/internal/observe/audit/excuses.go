package audit

import (
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// act is a kind of change by one actor, as a part of one course of events.
type act struct {
	what   journal.What
	who    actor.Actor
	course actor.Course
}

// excuse says for how long an act is no finding.
type excuse struct {
	// fault is what the audit says of the act, while it is excused and afterwards.
	fault check.Fault
	// spans are the stages whose time the act gets on top of its own. Without any, it is excused for good.
	spans []stage.Stage
}

func (e excuse) isForGood() bool { return e.spans == nil }

var rebootStages = []stage.Stage{stage.Boot}

// excuses is all that an audit excuses. It has no row for the product, nor for an unknown actor.
// What the suite has done is judged by whether its run is alive: see runs.go.
var excuses = map[act]excuse{
	{journal.Cordon, actor.Person, actor.ByItself}:          {fault: check.CordonedByOthers},
	{journal.Cordon, actor.Autoscaler, actor.ByItself}:      {autoscalerRemoves, leavingStages},
	{journal.Cordon, actor.Autoscaler, actor.Removal}:       {autoscalerRemoves, leavingStages},
	{journal.Cordon, actor.Remediation, actor.Maintenance}:  {remediationCordonLeft, rebootStages},
	{journal.Taint, actor.Autoscaler, actor.Removal}:        {autoscalerRemoves, leavingStages},
	{journal.Taint, actor.Remediation, actor.Maintenance}:   {remediationTaintLeft, rebootStages},
	{journal.NodeDeletion, actor.SpotMarket, actor.Removal}: {spotMachineLeft, leavingStages},
	{journal.Pause, actor.Person, actor.ByItself}:           {fault: poolPaused},
	{journal.Pause, actor.Suite, actor.ByItself}:            {fault: poolPaused},
}

var (
	remediationCordonLeft = check.NewFault("remediation-cordon-left", "a remediation's cordon is still on a node that is Ready")
	remediationTaintLeft  = check.NewFault("remediation-taint-left", "a remediation's taint is still on a node that is Ready")
	spotMachineLeft       = check.NewFault("spot-machine-left", "a spot instance was taken away, and its Machine is still there")
	poolPaused            = check.NewFault("pool-paused", "the pool is paused")

	autoscalerRemoves = check.NewFault("autoscaler-removal-unfinished",
		"the autoscaler began to remove the node, and has neither finished nor given up")
)

// excuseFor asks who made a change, and looks the answer up.
func excuseFor(c *state.Cluster, change journal.Entry) (_ excuse, _ actor.Attribution, excused bool) {
	by := actor.Of(c, change)
	found, excused := excuses[act{change.What, by.Actor, by.Course}]
	return found, by, excused
}

// since is the verdict on an act that has stood since the latest of some times.
func (e excuse) since(details []string, times ...time.Time) check.Verdict {
	verdict := dated(check.Waiting, e.fault, details, times...)
	verdict.Spans = e.spans
	return verdict
}

// excuseOfCordon returns the excuse of a host's cordon, if it has both.
func excuseOfCordon(host state.Host) (_ excuse, _ actor.Attribution, excused bool) {
	if host.Node == nil || !host.Node.Spec.Unschedulable {
		return excuse{}, actor.Attribution{}, false
	}
	return excuseFor(host.Cluster, actor.StandingCordon(host))
}

// isKeptCordoned reports whether somebody has cordoned a node who may keep it so for as long as they like.
func isKeptCordoned(host state.Host) bool {
	found, _, excused := excuseOfCordon(host)
	return excused && found.isForGood()
}

// withExcuse replaces a stage's verdict where that is only the sign of an act that has an excuse.
func withExcuse(s stage.Stage, host state.Host, verdict check.Verdict) check.Verdict {
	switch {
	case verdict.Met():
	case s == stage.Ready && host.Node != nil && state.IsReady(host.Node):
		if found, by, excused := excuseOfCordon(host); excused {
			return found.since([]string{by.Evidence}, facts.LastTurn(host.Node), facts.CordonedAt(host.Node))
		}
	case s == stage.Instance && hasLostInstance(host):
		loss := store.About(journal.NodeDeletion, host)
		loss.Down = true
		if found, _, excused := excuseFor(host.Cluster, loss); excused {
			return found.since(verdict.Details, host.Machine.Status.LastUpdated.Time)
		}
	}
	return verdict
}

// hasLostInstance reports whether a Machine has failed after its host had joined, and says by when.
func hasLostInstance(host state.Host) bool {
	machine := host.Machine
	if machine == nil || state.Phase(machine) != machinev1.PhaseFailed {
		return false
	}
	return state.NodeRef(machine) != "" && machine.Status.LastUpdated != nil
}

// paused is the verdict on an unsettled pool that is paused. Where nothing says by whom, it is neither excused nor a finding.
func (a *auditor) paused(pool *mcfgv1.MachineConfigPool, verdict check.Verdict) check.Verdict {
	pause := journal.Entry{What: journal.Pause, Pool: pool.Name, By: string(state.WriterOf(pool, "f:spec", "f:paused"))}
	_, by, excused := excuseFor(a.Cluster, pause)
	verdict = verdict.Because(poolPaused)
	verdict.Details = append(verdict.Details, by.Evidence)
	verdict.Queued = excused
	if by.Actor == actor.Unknown {
		verdict.Status = check.Unknown
	}
	return verdict
}

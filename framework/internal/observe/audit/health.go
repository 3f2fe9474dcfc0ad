package audit

import (
	"fmt"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

var pressures = map[corev1.NodeConditionType]check.Fault{
	corev1.NodeDiskPressure:       check.NewFault("disk-pressure", "the node is under disk pressure"),
	corev1.NodeMemoryPressure:     check.NewFault("memory-pressure", "the node is under memory pressure"),
	corev1.NodePIDPressure:        check.NewFault("pid-pressure", "the node is under PID pressure"),
	corev1.NodeNetworkUnavailable: check.NewFault("network-unavailable", "the node's network is unavailable"),
}

// noPressure finds the conditions under which a Ready node takes no pods.
func noPressure(host state.Host) check.Verdict {
	var found []check.Verdict
	for _, condition := range host.Node.Status.Conditions {
		if fault, known := pressures[condition.Type]; known && condition.Status == corev1.ConditionTrue {
			detail := fmt.Sprintf("%s is True: %s: %s", condition.Type, condition.Reason, condition.Message)
			since := facts.Latest(condition.LastTransitionTime.Time, host.Node.CreationTimestamp.Time)
			found = append(found, dated(check.Waiting, fault, []string{detail}, since))
		}
	}
	return oldest(found)
}

// noTaintLeft finds a taint that outlasts the removal or the remediation for which it was set.
func (a *auditor) noTaintLeft(host state.Host) check.Verdict {
	if !state.IsReady(host.Node) {
		return check.Met()
	}
	var found []check.Verdict
	for _, taint := range host.Node.Spec.Taints {
		excuse, by, excused := excuseFor(host.Cluster, actor.StandingTaint(host, taint.Key))
		if !excused {
			continue
		}
		details := []string{"it has the taint " + taint.ToString()}
		if by.Actor == actor.Autoscaler {
			found = append(found, excuse.since(details, timeInValue(taint)))
			continue
		}
		// A remediation taints a node before it reboots it, and lifts the taint once the node is Ready.
		tainted := limit{"the node was tainted", facts.TimeOf(taint.TimeAdded), a.outer(stage.Boot, stage.Ready)}
		found = append(found, a.bound(stage.Ready, excuse.since(details, tainted.began, facts.LastTurn(host.Node)), tainted))
	}
	return oldest(found)
}

// timeInValue returns the time that the autoscaler puts in its taint's value, or zero.
func timeInValue(taint corev1.Taint) time.Time {
	seconds, err := strconv.ParseInt(taint.Value, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

const (
	// heartbeatPeriod is a kubelet's five minutes between two reports, which it lengthens by up to a half after a change.
	heartbeatPeriod = 8 * time.Minute
	// clockTolerance allows for the age of the other nodes' heartbeats, by which a dump is dated.
	clockTolerance = 10 * time.Minute
)

// heartbeat compares the time in a Ready node's last report, which is by the node's own clock, with the time at which it was read.
func (a *auditor) heartbeat(host state.Host) check.Verdict {
	beat := state.ReadyCondition(host.Node).LastHeartbeatTime.Time
	if !state.IsReady(host.Node) || beat.IsZero() {
		return check.Met()
	}
	detail := "its last heartbeat is dated " + beat.UTC().Format(time.RFC3339)
	if request := facts.RenewalPending(host); request != nil && beat.Before(request.Created.Add(-heartbeatPeriod)) {
		// After a long shutdown, nothing may be running that could mark the Node as not Ready.
		details := []string{request.Name + " is pending, and only an administrator approves it", detail}
		return dated(check.Blocked, check.CertificateExpired, details, askingSince(host))
	}
	if a.NodesRead.IsZero() {
		return check.Met()
	}
	if ahead := beat.Sub(facts.Latest(a.NodesRead, a.Cluster.Taken)); ahead > clockTolerance {
		return check.NewFault("clock-ahead", "the node's clock is ahead").
			Unmet(check.Terminal, detail+", which is "+duration.HumanDuration(ahead)+" in the future")
	}
	if overdue := a.NodesRead.Sub(beat) - heartbeatPeriod; overdue > 0 {
		return dated(check.Waiting, check.NewFault("stale-heartbeat", "the Node is Ready on a stale heartbeat"), []string{
			detail, "either the node's clock is behind, or its kubelet is silent and the controller manager has not noticed",
		}, a.Cluster.Taken.Add(-overdue))
	}
	return check.Met()
}

// askingSince returns when a node filed the first of the pending client CSRs that came after its last heartbeat.
func askingSince(host state.Host) time.Time {
	for _, request := range host.ClientCSRs {
		if !request.Approved && request.Created.After(state.ReadyCondition(host.Node).LastHeartbeatTime.Time) {
			return request.Created
		}
	}
	return time.Time{}
}

package audit

import (
	"fmt"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// A stage's timeout counts from the latest sign of progress, such as a node that has turned Ready. Work that
// goes round in a loop always has a fresh one. So all work also has an outer limit, from its earliest evidence.

// limit is the outer limit of some work.
type limit struct {
	// what names the beginning, as in "the node was cordoned".
	what string
	// began is zero if nothing tells, and the limit is then never passed.
	began   time.Time
	allowed time.Duration
}

// slack is twice the hour for which the machine-config controller lets a drain run, and a router takes to end.
const slack = 2 * time.Hour

// The stages whose time some work takes.
var (
	joinStages   = []stage.Stage{stage.Instance, stage.Boot, stage.ClientCSR, stage.Registered, stage.CloudProvider, stage.MachineLink}
	updateStages = []stage.Stage{stage.MachineConfig, stage.Boot}
)

// twice is the time that work gets in which each of those stages needs a second attempt.
func (a *auditor) twice(stages ...stage.Stage) (total time.Duration) {
	for _, s := range stages {
		total += 2 * a.timeouts[s]
	}
	return total
}

// outer is the outer limit of work that goes through those stages once.
func (a *auditor) outer(stages ...stage.Stage) time.Duration { return slack + a.twice(stages...) }

func (a *auditor) isPast(l limit) bool {
	return !l.began.IsZero() && a.Cluster.Age(l.began) > l.allowed
}

// bound dates an unmet verdict from the beginning of the first limit that it has passed, which makes it a finding.
// A verdict that is past its own timeout needs no limit, and keeps its more exact date.
func (a *auditor) bound(s stage.Stage, verdict check.Verdict, limits ...limit) check.Verdict {
	i := slices.IndexFunc(limits, a.isPast)
	if i < 0 || a.mark(s, verdict, 0) != Waiting {
		return verdict
	}
	passed := limits[i]
	verdict.Details = append(slices.Clip(verdict.Details), fmt.Sprintf("%s %s ago, and the outer limit is %s",
		passed.what, duration.HumanDuration(a.Cluster.Age(passed.began)), duration.HumanDuration(passed.allowed)))
	verdict.Since, verdict.Queued = passed.began, false
	return verdict
}

// hostLimits returns the limits of the work that a host is in, if the stage is unmet.
func (a *auditor) hostLimits(s stage.Stage, host state.Host, pool *membership) (limits []limit) {
	if slices.Contains(joinStages, s) && neverLinked(host.Machine) {
		limits = append(limits, limit{"its Machine was created", host.Machine.CreationTimestamp.Time, a.outer(joinStages...)})
	}
	switch s {
	case stage.ClientCSR:
		limits = append(limits, limit{"the kubelet first asked", firstUnissued(host.ClientCSRs), a.outer(s)})
	case stage.ServingCSR:
		limits = append(limits, limit{"the kubelet first asked", firstUnissued(host.ServingCSRs), a.outer(s)})
	case stage.MachineLink, stage.Ready:
		limits = append(limits, a.cordonLimit(host))
	case stage.MachineConfig:
		limits = append(limits, a.configLimits(host, pool)...)
	case stage.Drain, stage.Removed:
		limits = append(limits, a.deletionLimit(host))
	}
	return limits
}

// neverLinked reports whether a Machine, which may be nil, has yet to get its first Node.
func neverLinked(machine *machinev1.Machine) bool {
	if machine == nil || state.NodeRef(machine) != "" {
		return false
	}
	return state.Phase(machine) == machinev1.PhaseProvisioning || state.Phase(machine) == machinev1.PhaseProvisioned
}

// firstUnissued returns when a kubelet began to ask in vain, whether or not its requests were approved.
func firstUnissued(requests []*state.CSR) (first time.Time) {
	// A kubelet that has not asked for this long had stopped waiting.
	const silence = time.Hour
	for _, request := range slices.Backward(requests) {
		if request.Issued || (!first.IsZero() && first.Sub(request.Created) > silence) {
			break
		}
		first = request.Created
	}
	return first
}

// cordonLimit is for an update's drain, reboot and uncordon together. A person's cordon began no such work.
func (a *auditor) cordonLimit(host state.Host) limit {
	if host.Node == nil || isKeptCordoned(host) {
		return limit{}
	}
	return limit{"the node was cordoned", facts.CordonedAt(host.Node), a.outer(updateStages...)}
}

func (a *auditor) configLimits(host state.Host, pool *membership) []limit {
	node := host.Node
	if node == nil || pool == nil {
		return nil
	}
	registered := limit{"the Node registered", node.CreationTimestamp.Time, a.outer(updateStages...)}
	cordon, annotations := a.cordonLimit(host), node.Annotations
	switch {
	case annotations[state.CurrentConfig] == "" || annotations[state.DesiredConfig] == "" || annotations[state.ConfigState] == "":
		return []limit{registered}
	case !a.isPast(registered):
		return nil // What its pool did before it came is not this node's.
	case facts.IsUpdating(node) && !cordon.began.IsZero():
		return []limit{cordon}
	}
	return a.stallLimits(pool)
}

func (a *auditor) deletionLimit(host state.Host) limit {
	deletion := limit{what: "its deletion began", allowed: a.outer(leavingStages...)}
	if host.Machine != nil {
		deletion.began = facts.TimeOf(host.Machine.DeletionTimestamp)
	}
	if host.Node == nil {
		return deletion
	}
	if deletion.began.IsZero() {
		deletion.began = facts.TimeOf(host.Node.DeletionTimestamp)
	}
	if facts.IsControlPlane(host.Node) {
		deletion.allowed += a.twice(joinStages...) // etcd's hook holds it until its replacement has joined.
	}
	return deletion
}

// oldest returns the verdict that has stood longest, so that fresh trouble hides no old one. It holds if there is none.
func oldest(verdicts []check.Verdict) check.Verdict {
	if len(verdicts) == 0 {
		return check.Met()
	}
	return slices.MinFunc(verdicts, func(x, y check.Verdict) int {
		first, second := x.Since, y.Since
		if first.IsZero() || second.IsZero() {
			return second.Compare(first) // One that has no date comes last.
		}
		return first.Compare(second)
	})
}

package audit

import (
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// owners are the operators that own a part of a node's life, each with the first stage that waits for it.
var owners = []struct {
	name  string
	stage stage.Stage
}{
	{"machine-api", stage.Instance}, {"machine-approver", stage.ClientCSR},
	{"cloud-controller-manager", stage.CloudProvider}, {"machine-config", stage.MachineConfig},
}

// judgeOperators comes after the hosts and pools, since an operator also calls itself Degraded for their trouble.
func (a *auditor) judgeOperators() {
	explained := len(a.report.Findings) > 0 || a.runs.spared
	for _, owner := range owners {
		operator := a.Operators[owner.name]
		if operator == nil {
			continue
		}
		condition := func(kind configv1.ClusterStatusConditionType, status configv1.ConditionStatus) int {
			return slices.IndexFunc(operator.Status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool {
				return c.Type == kind && c.Status == status
			})
		}
		i := condition(configv1.OperatorAvailable, configv1.ConditionFalse)
		fault := check.NewFault(owner.name+"-operator-unavailable", "the "+owner.name+" operator is not Available")
		degradedOnly := i < 0
		if degradedOnly {
			i = condition(configv1.OperatorDegraded, configv1.ConditionTrue)
			fault = check.NewFault(owner.name+"-operator-degraded", "the "+owner.name+" operator is Degraded")
		}
		if i < 0 {
			continue
		}
		var details []string
		for _, c := range operator.Status.Conditions {
			degraded := c.Type == configv1.OperatorDegraded && c.Status == configv1.ConditionTrue
			if c.Message != "" && (c == operator.Status.Conditions[i] || degraded) {
				details = append(details, fmt.Sprintf("%s is %s: %s", c.Type, c.Status, c.Message))
			}
		}
		verdict := dated(check.Waiting, fault, details, operator.Status.Conditions[i].LastTransitionTime.Time)
		verdict.Queued = degradedOnly && (explained || a.upgrading())
		if !degradedOnly || !explained {
			verdict = a.bound(owner.stage, verdict, a.operatorLimits(owner.stage, operator)...)
		}
		item := newItem(owner.stage, state.Host{}, verdict)
		item.Operator = owner.name
		a.file(item, "oc describe clusteroperator "+owner.name)
	}
}

// operatorLimits count from the oldest sign of an operator's trouble: its conditions turn apart, and one may flap.
func (a *auditor) operatorLimits(s stage.Stage, operator *configv1.ClusterOperator) (limits []limit) {
	allowed := a.outer(s)
	if a.upgrading() {
		// An upgrade waits for the control plane's nodes, one at a time, and for no worker.
		allowed = a.outer(updateStages...)
		for _, node := range a.Cluster.Nodes {
			if facts.IsControlPlane(node) {
				allowed += a.twice(updateStages...)
			}
		}
	}
	if degraded := facts.OperatorCondition(operator.Status.Conditions, configv1.OperatorDegraded); degraded != nil {
		limits = append(limits, limit{"it turned Degraded", degraded.LastTransitionTime.Time, allowed})
	}
	if progressing := facts.OperatorCondition(operator.Status.Conditions, configv1.OperatorProgressing); progressing != nil {
		limits = append(limits, limit{"it turned Progressing", progressing.LastTransitionTime.Time, allowed})
	}
	return limits
}

// The installer waits this long for a cluster to come up, and longer on bare metal.
const installTime, physicalInstallTime = 40 * time.Minute, time.Hour

// installing reports whether the cluster's first version is still being applied, within the installer's patience.
// Until then the operators that move a node along may not have started.
func (a *auditor) installing() bool {
	if a.Version == nil || len(a.Version.Status.History) != 1 {
		return false
	}
	patience, first := installTime, a.Version.Status.History[0]
	if facts.Traits(a.Cluster).Physical {
		patience = physicalInstallTime
	}
	return first.State == configv1.PartialUpdate && a.Cluster.Age(first.StartedTime.Time) < patience
}

func (a *auditor) upgrading() bool {
	return a.Version != nil && len(a.Version.Status.History) > 1 && a.Version.Status.History[0].State == configv1.PartialUpdate
}

package judge

import (
	"fmt"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/state"
)

// AmongNeighbours makes a check's verdict Unknown for as long as somebody else's act keeps it from
// holding. That time is then not the product's, and any other stage that is unmet is blamed first.
func AmongNeighbours(check Check) Check {
	return Check{check.Stage, func(host state.Host) Verdict {
		v := check.Judge(host)
		if host.Node == nil || v.Patient || (v.Status != Waiting && v.Status != Hopeless) {
			return v
		}
		var held Verdict
		switch pod := host.Seen.Workload; {
		case check.Stage == stage.Ready && state.IsReady(host.Node):
			held = StrangersCordon(host)
		case check.Stage == stage.Workload && pod != nil && pod.Blind == "" && !pod.Value.Scheduled:
			if held = StrangersCordon(host); strings.Contains(pod.Value.Detail, "Too many pods") {
				held = verdict(Unknown, "other people's pods have filled the node", pod.Value.Detail)
			}
		case check.Stage == stage.MachineConfig:
			if pool, _ := host.Cluster.PoolOf(host.Node); pool != nil && restsOnPool(host, pool, v) {
				held = poolHeldUp(host, pool)
			}
		}
		if held.Status == Unknown {
			return held
		}
		return v
	}}
}

// StrangersCordon is Unknown if managed fields trace the node's cordon to somebody else, and holds otherwise.
func StrangersCordon(host state.Host) Verdict {
	if by := state.CordonedBy(host.Node); by.IsStranger() {
		return verdict(Unknown, "somebody else has cordoned the node", fmt.Sprintf("%s was cordoned with %s", host.Node.Name, by))
	}
	return holds
}

// restsOnPool reports whether an unmet verdict waits for the pool, and not for the node's own daemon.
// A daemon that has not even restored currentConfig is at fault however the pool stands.
func restsOnPool(host state.Host, pool *mcfgv1.MachineConfigPool, v Verdict) bool {
	annotations := host.Node.Annotations
	unassigned := annotations[state.CurrentConfig] != "" && annotations[state.DesiredConfig] != state.PoolTarget(pool)
	return unassigned || v.Queued || v.Cause == "the pool has not settled"
}

// poolHeldUp is Unknown while the pool's controller rightly does nothing for the host: the pool is
// paused, or a member that is unavailable uses up its maxUnavailable and keeps it from being Updated.
// If the scenario is why another node is not Ready, the check of the other nodes says so afterwards.
func poolHeldUp(host state.Host, pool *mcfgv1.MachineConfigPool) Verdict {
	if pool.Spec.Paused {
		detail := "pool " + pool.Name + " is paused"
		if by := state.WriterOf(pool, "f:spec", "f:paused"); by != "" {
			detail = fmt.Sprintf("pool %s was paused with %s", pool.Name, by)
		}
		return verdict(Unknown, "somebody else has paused the node's pool", detail)
	}
	if v := StrangersCordon(host); !v.Met() {
		return v
	}
	for _, other := range state.Sorted(host.Cluster.Nodes) {
		if its, _ := host.Cluster.PoolOf(other); its != pool || other.Name == host.Node.Name {
			continue
		}
		unavailable := func(why string) Verdict {
			return verdict(Unknown, "another node holds up the node's pool", fmt.Sprintf("%s of pool %s %s", other.Name, pool.Name, why))
		}
		switch by := state.CordonedBy(other); {
		case by.IsStranger():
			return verdict(Unknown, "somebody else has cordoned another node of the pool",
				fmt.Sprintf("%s was cordoned with %s, and counts against the maxUnavailable of pool %s", other.Name, by, pool.Name))
		case other.Spec.Unschedulable && host.Cluster.Find(state.Existing(other)).OnItsWayOut():
			return unavailable("is being removed")
		case other.Annotations[state.CurrentConfig] == "":
			return unavailable("is still joining")
		case unwell(other) != "":
			return unavailable(unwell(other))
		}
	}
	return holds
}

package check

import (
	"fmt"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// AmongNeighbours makes a check's verdict Unknown for as long as somebody else's act keeps it from
// holding. That time is then not the product's, and any other stage that is unmet is blamed first.
func AmongNeighbours(c Check) Check {
	return Check{Stage: c.Stage, Probes: c.Probes, Judge: func(host state.Host) Verdict {
		v := c.Judge(host)
		if host.Node == nil || v.Patient || (v.Status != Waiting && v.Status != Blocked) {
			return v
		}
		var held Verdict
		switch pod := host.Seen.Workload; {
		case c.Stage == stage.Ready && state.IsReady(host.Node):
			held = strangersCordon(host)
		case c.Stage == stage.Workload && pod != nil && pod.Unavailable == "" && !pod.Value.Scheduled:
			held = strangersCordon(host)
			if strings.Contains(pod.Value.Detail, "Too many pods") {
				held = NewFault("node-filled-by-others", "other people's pods have filled the node").Unmet(Unknown, pod.Value.Detail)
			}
		case c.Stage == stage.MachineConfig:
			held = heldByPool(host, v)
		}
		if held.Status == Unknown {
			return held
		}
		return v
	}}
}

// strangersCordon is Unknown if managed fields trace the node's cordon to somebody else, and holds otherwise.
func strangersCordon(host state.Host) Verdict {
	if by := host.CordonedBy(); by.IsStranger() {
		return CordonedByOthers.Unmet(Unknown, fmt.Sprintf("%s was cordoned with %s", host.Node.Name, by))
	}
	return holds
}

// heldByPool is Unknown while an unmet verdict waits for the node's pool, and the pool's controller is right to do nothing.
// A daemon that has not even restored currentConfig is at fault however the pool stands.
func heldByPool(host state.Host, v Verdict) Verdict {
	pool, _ := host.Cluster.PoolOf(host.Node)
	if pool == nil {
		return holds
	}
	annotations := host.Node.Annotations
	switch unassigned := annotations[state.CurrentConfig] != "" && annotations[state.DesiredConfig] != state.PoolTarget(pool); {
	case v.Code == poolUnsettled.Code: // One member that is unavailable keeps a pool from being Updated.
		return poolHeldUp(host, pool, 1)
	case unassigned || v.Queued:
		return poolHeldUp(host, pool, facts.MaxUnavailable(pool, pool.Status.MachineCount))
	}
	return holds
}

// poolHeldUp is Unknown if somebody else has paused the pool, the host is cordoned, or that many other members are unavailable.
// If the scenario is why another node is not Ready, the check of the other nodes says so afterwards.
func poolHeldUp(host state.Host, pool *mcfgv1.MachineConfigPool, enough int) Verdict {
	if by := state.WriterOf(pool, "f:spec", "f:paused"); pool.Spec.Paused && actor.OfWriter(by) != actor.Product {
		detail := "pool " + pool.Name + " is paused"
		if by != "" {
			detail = fmt.Sprintf("pool %s was paused with %s", pool.Name, by)
		}
		return NewFault("pool-paused-by-others", "somebody else has paused the node's pool").Unmet(Unknown, detail)
	}
	if v := strangersCordon(host); !v.Met() {
		return v
	}
	held := NewFault("pool-held-up", "another node holds up the node's pool").Unmet(Unknown)
	for _, other := range state.Sorted(host.Cluster.Nodes) {
		if its, _ := host.Cluster.PoolOf(other); its != pool || other.Name == host.Node.Name {
			continue
		}
		why := unwell(other)
		switch by := state.CordonedBy(other); {
		case by.IsStranger():
			held = held.Because(NewFault("pool-held-by-others-cordon", "somebody else has cordoned another node of the pool"))
			why = "was cordoned with " + string(by)
		case other.Spec.Unschedulable && facts.OnItsWayOut(host.Cluster.Find(state.Existing(other))):
			why = "is being removed"
		case other.Annotations[state.CurrentConfig] == "":
			why = "is still joining"
		}
		if why != "" {
			detail := fmt.Sprintf("%s %s, and counts against the maxUnavailable of pool %s", other.Name, why, pool.Name)
			held.Details = append(held.Details, detail)
		}
	}
	if len(held.Details) < enough {
		return holds
	}
	return held
}

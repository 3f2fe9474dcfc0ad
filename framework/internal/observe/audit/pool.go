package audit

import (
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/judge"
	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// membership is what a pool's nodes showed. A nil one stands for no pool.
type membership struct {
	size int32
	// moved is when a node was last cordoned or changed its readiness, which is how a rollout shows progress.
	moved time.Time
	// explained is true when a node has trouble or work of its own, which is enough to unsettle a pool.
	explained bool
	// queued holds the nodes that await their turn.
	queued []state.Host
}

// enrol returns each host's pool.
func (a *auditor) enrol(hosts []state.Host) []*membership {
	a.surveyCloud(hosts)
	a.pools = map[string]*membership{}
	for name := range a.Cluster.Pools {
		a.pools[name] = &membership{}
	}
	members := make([]*membership, len(hosts))
	for i, host := range hosts {
		if host.Node == nil {
			continue
		}
		if pool, _ := a.Cluster.PoolOf(host.Node); pool != nil { // A node in two pools is its own finding.
			m := a.pools[pool.Name]
			m.size++
			m.moved = facts.Latest(m.moved, facts.LastTurn(host.Node), facts.CordonedAt(host.Node))
			members[i] = m
		}
	}
	return members
}

// date gives an update that left no time on its Node the benefit of the doubt:
// its turn may have come only when the last of its neighbours was through.
func (m *membership) date(host state.Host, verdict check.Verdict) check.Verdict {
	if m != nil && len(private.Of(&verdict).Spans) > 0 && facts.CordonedAt(host.Node).IsZero() {
		private.Of(&verdict).Since = facts.Latest(private.Of(&verdict).Since, m.moved)
	}
	return verdict
}

func (m *membership) note(host state.Host, cells standing) {
	if m == nil {
		return
	}
	for _, c := range cells {
		switch {
		case c.verdict.Met() || c.verdict.Status == check.Unknown:
		case private.Of(&c.verdict).Queued:
			m.queued = append(m.queued, host)
		case slices.Contains([]stage.Stage{stage.Ready, stage.MachineConfig, stage.Drain, stage.Removed}, c.stage):
			m.explained = true
		}
	}
}

// judgePool reports only what none of a pool's nodes accounts for.
func (a *auditor) judgePool(pool *mcfgv1.MachineConfigPool, m *membership) {
	verdict := judge.PoolItself(pool)
	var first state.Host
	if verdict.Met() {
		verdict = judge.PoolOfSize(pool, m.size)
		if verdict.Met() || m.explained || facts.Lacks(a.Cluster, tracked.Nodes) || facts.Lacks(a.Cluster, tracked.Pools) {
			return
		}
		if !private.Of(&verdict).Since.IsZero() {
			private.Of(&verdict).Since = facts.Latest(private.Of(&verdict).Since, m.moved)
		}
		if len(m.queued) > 0 {
			first = m.queued[0]
			verdict.Details = append(verdict.Details, "no node is updating, and these await their turn: "+names(m.queued))
		}
		if private.Of(&verdict).Queued = pool.Spec.Paused; private.Of(&verdict).Queued {
			verdict.Cause = "the pool is paused"
		}
	}
	item := newItem(stage.MachineConfig, first, verdict)
	item.Pool = pool.Name
	a.file(item, "oc describe machineconfigpool "+text.ShellWord(pool.Name))
}

func names(hosts []state.Host) string {
	all := make([]string, len(hosts))
	for i, host := range hosts {
		all[i] = host.Name
	}
	return some(all)
}

// some lists the first few names.
func some(names []string) string {
	const most = 3
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

package monitor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// rollouts is what the check of maxUnavailable keeps.
type rollouts struct {
	// excesses wait for [actor.Lag], since the event that raises a pool's limit may come after those of the nodes.
	excesses []excess
	// formerLimits holds each pool's limit before it was last lowered. The controller may still have acted on it.
	formerLimits map[string]formerLimit
}

type excess struct {
	at   time.Time
	pool string
	// node is the last that the rollout took, and taken has all.
	node  *corev1.Node
	taken []string
	limit int
}

type formerLimit struct {
	limit int
	until time.Time
}

// limitOf allows for a pool whose count lags behind its nodes, which matters where its limit is a percentage.
func (m *Monitor) limitOf(pool *mcfgv1.MachineConfigPool) int {
	var members int32
	for _, node := range m.cluster.Nodes {
		if own, _ := m.cluster.PoolOf(node); own != nil && own.Name == pool.Name {
			members++
		}
	}
	return facts.MaxUnavailable(pool, max(members, pool.Status.MachineCount))
}

func (m *Monitor) poolChanged(before, now *mcfgv1.MachineConfigPool, deleted bool) {
	if deleted {
		delete(m.formerLimits, now.Name)
	}
	if before == nil || deleted {
		return
	}
	if was, is := facts.MaxUnavailable(before, before.Status.MachineCount), facts.MaxUnavailable(now, now.Status.MachineCount); was != is {
		m.formerLimits[now.Name] = formerLimit{was, m.now}
		m.observe(withinLimit, "the maxUnavailable of pool %s went from %d to %d", now.Name, was, is)
		for i := range m.excesses {
			if e := &m.excesses[i]; e.pool == now.Name {
				e.limit = max(e.limit, is)
			}
		}
	}
	if before.Spec.Paused != now.Spec.Paused {
		m.observe(updates, "pool %s was %s", now.Name, map[bool]string{true: "paused", false: "resumed"}[now.Spec.Paused])
	}
}

// countRollout checks the controller's choice of one more node. It counts only the nodes that the rollout has taken and not given back:
// one that somebody cordons or that fails at the same moment is no excess of the controller's.
func (m *Monitor) countRollout(chosen *corev1.Node) {
	pool, _ := m.cluster.PoolOf(chosen)
	if pool == nil {
		return
	}
	m.judged(withinLimit)
	var taken []string
	for name, d := range m.disruptions {
		node := m.cluster.Nodes[name]
		if d.test != updates || node == nil {
			continue
		}
		behind := node.Annotations[state.CurrentConfig] != node.Annotations[state.DesiredConfig] || facts.ChangesImage(node)
		// The controller does not count a node that fails on an earlier config, or it could never rescue one.
		lost := facts.IsFailing(node) && node.Annotations[state.DesiredConfig] != chosen.Annotations[state.DesiredConfig]
		if own, _ := m.cluster.PoolOf(node); own == pool && !lost && (behind || (node.Spec.Unschedulable && !cordonedOnPurpose(node))) {
			taken = append(taken, name)
		}
	}
	if len(taken) < 2 {
		return
	}
	limit := m.limitOf(pool)
	if former := m.formerLimits[pool.Name]; m.now.Sub(former.until) < actor.Lag {
		limit = max(limit, former.limit)
	}
	if len(taken) > limit {
		slices.Sort(taken)
		m.excesses = append(m.excesses, excess{m.now, pool.Name, chosen, taken, limit})
	}
}

// confirmExcesses reports the excesses over maxUnavailable from before the given time, unless the limit has since been raised.
func (m *Monitor) confirmExcesses(before time.Time) {
	m.excesses = slices.DeleteFunc(m.excesses, func(e excess) bool {
		if e.at.After(before) {
			return false
		}
		if len(e.taken) > e.limit {
			host := m.cluster.Find(state.Existing(e.node))
			fault := check.NewFault("rollout-over-max-unavailable", "a rollout took more nodes at a time than maxUnavailable")
			m.find(withinLimit, stage.MachineConfig, host, fault.Unmet(check.Terminal,
				fmt.Sprintf("pool %s allows %d, and %d were updating: %s", e.pool, e.limit, len(e.taken), strings.Join(e.taken, ", "))))
		}
		return true
	})
}

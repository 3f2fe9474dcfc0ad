package monitor

import (
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// stepPools looks for a pool that stands still although it has work to do. That causes no event, so it is checked at each tick.
func (m *Monitor) stepPools(charged time.Duration) {
	for name := range m.stalls {
		if m.cluster.Pools[name] == nil {
			delete(m.stalls, name)
		}
	}
	for _, pool := range state.Sorted(m.cluster.Pools) {
		// A run judges its own pools, and breaks some on purpose.
		if m.stalls[pool.Name] == nil && pool.Labels[state.MarkLabel] == "" && !m.poolMoves(pool).Met() {
			m.beginStall(pool.Name)
		}
		if stall := m.stalls[pool.Name]; stall != nil && m.step(stall, charged) {
			m.judged(rollsOut)
			delete(m.stalls, pool.Name)
		}
	}
}

func (m *Monitor) beginStall(pool string) *episode {
	moves := check.Check{Stage: stage.MachineConfig, Judge: func(state.Host) check.Verdict { return m.poolMoves(m.cluster.Pools[pool]) }}
	m.stalls[pool] = m.newEpisode("the rollout", rollsOut, "pool "+pool, state.Named("pool "+pool), []check.Check{moves})
	return m.stalls[pool]
}

// poolMoves holds unless the pool cannot render its config, or its controller has something to do and nothing in its way.
func (m *Monitor) poolMoves(pool *mcfgv1.MachineConfigPool) check.Verdict {
	if v := check.PoolItself(pool); !v.Met() {
		by := actor.OfConfigs(m.cluster, pool.Name)
		if (by.Actor == actor.Person && by.Course != actor.Upgrade) || by.Actor == actor.Suite {
			return check.NewFault("others-config-unrenderable", "a pool cannot render the MachineConfigs that somebody gave it").
				CouldNotTest(v.Status, append(v.Details, by.Evidence)...)
		}
		return v
	}
	image := state.ImageOf(pool)
	if pool.Spec.Paused || image.Building {
		return check.Met()
	}
	var members int32
	var unavailable int
	var queued []string
	for _, node := range m.cluster.Nodes {
		if progress := m.cluster.Journal.Nodes[node.UID]; progress == nil || progress.Pool != pool.Name {
			continue
		}
		members++
		switch {
		case facts.IsUpdating(node):
			return check.Met() // Its update is judged by itself.
		case check.Unavailable(node) != "":
			unavailable++
		case node.Annotations[state.DesiredConfig] != state.PoolTarget(pool):
			queued = append(queued, node.Name)
		}
	}
	switch {
	case len(queued) > 0 && unavailable < facts.MaxUnavailable(pool, members):
		detail := fmt.Sprintf("pool %s wants %s; no node is updating, and %d await their turn, such as %s",
			pool.Name, state.PoolTarget(pool), len(queued), slices.Min(queued))
		return check.NewFault("rollout-stalled", "the pool has a new config, and gives it to no node").Unmet(check.Waiting, detail)
	case len(queued) == 0 && unavailable == 0 && !image.Layered:
		return check.PoolOfSize(pool, members)
	}
	return check.Met()
}

// notePausedPools names each rollout that a pause holds back, since a watch does not wait for one.
func (m *Monitor) notePausedPools() {
	for _, pool := range state.Sorted(m.cluster.Pools) {
		if pool.Spec.Paused && state.PoolTarget(pool) != pool.Status.Configuration.Name {
			claim := fmt.Sprintf("whether every node of pool %s would take %s", pool.Name, state.PoolTarget(pool))
			m.leaveUnchecked(rollsOut, stage.MachineConfig, claim, "the pool is paused")
		}
	}
}

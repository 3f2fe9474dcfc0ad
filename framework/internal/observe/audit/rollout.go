package audit

import (
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// rollout is how far a pool has come since it last turned or got a config. Its limits grow with that, as 500 nodes take days.
type rollout struct {
	pool       *mcfgv1.MachineConfigPool
	began, now time.Time
	// done counts the nodes that have left the old config, and lastDone is when the last of them came back from a reboot.
	done     int
	lastDone time.Time
}

const (
	// joinTime tells a Node's first turn to Ready from a reboot.
	joinTime = 5 * time.Minute
	// quietUpdate is allowed for each turn of an update that needs no drain or reboot, and so leaves no time on a Node.
	quietUpdate = time.Minute
	// longestHold allows for a rollout that moves again after something held it up, such as a disruption budget.
	longestHold = 24 * time.Hour
)

func (r *rollout) isRollingOut() bool {
	return state.PoolTarget(r.pool) != r.pool.Status.Configuration.Name
}

// count notes one of the pool's nodes. One that was born with the new config is no sign of progress.
func (r *rollout) count(node *corev1.Node) {
	// The target may have changed again on the way, so any config but the old one counts.
	current := node.Annotations[state.CurrentConfig]
	moved := current != r.pool.Status.Configuration.Name
	if !r.isRollingOut() {
		moved = current == state.PoolTarget(r.pool) && !facts.ImageDue(node, r.pool) // It is an image, or a config that was taken back.
	}
	created, turned := node.CreationTimestamp.Time, facts.LastTurn(node)
	newborn := created.After(r.began) && turned.Sub(created) < joinTime
	if !moved || current == "" || newborn || facts.IsUpdating(node) {
		return
	}
	r.done++
	if state.IsReady(node) {
		r.lastDone = facts.Latest(r.lastDone, turned)
	}
}

// unseenUntil returns until when the nodes that are done may have been updating without leaving a time.
// It is zero if a reboot has left one.
func (r *rollout) unseenUntil() time.Time {
	if r.lastDone.After(r.began) || !r.isRollingOut() {
		return time.Time{}
	}
	turns := r.done / facts.MaxUnavailable(r.pool, r.pool.Status.MachineCount)
	return r.began.Add(min(time.Duration(turns)*quietUpdate, r.now.Sub(r.began)))
}

// stallLimits are passed when a rollout has updated no node for long, or far fewer than its age allows.
// They take no account of maxUnavailable, which may have been raised a moment ago.
func (a *auditor) stallLimits(m *membership) []limit {
	// The pool may have waited out another node's whole limit first, such as that of one which was leaving.
	patience := 2 * a.outer(updateStages...)
	return []limit{
		{"the pool last made progress", facts.Latest(m.began, m.lastDone, m.unseenUntil()), patience},
		{
			fmt.Sprintf("%d of %d nodes are done; the pool began", m.done, m.size), m.began,
			patience + time.Duration(m.done)*a.twice(updateStages...),
		},
	}
}

// rolloutLimits returns the limits of a pool as a whole. A node at work is a sign of life, so it takes both stall limits to outweigh that.
func (a *auditor) rolloutLimits(m *membership) []limit {
	limits := a.stallLimits(m)
	if m.updating && slices.ContainsFunc(limits, func(l limit) bool { return !a.isPast(l) }) {
		limits = nil
	}
	if m.keptCordoned > 0 {
		return limits // That cordon has kept the pool Updating, perhaps since long before this rollout.
	}
	// This one ends a rollout that is always moving, because its config keeps changing.
	whole := longestHold + time.Duration(m.size)*a.twice(updateStages...)
	return append(limits, limit{"the pool began to update", facts.PoolTurned(m.pool), whole})
}

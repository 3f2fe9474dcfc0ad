package store

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

func followNode(c *state.Cluster, before, now *corev1.Node, event Event) (replaced bool) {
	// After a broken watch, a deletion and a re-creation arrive as one update.
	replaced = before != nil && before.UID != now.UID
	if replaced || (before != nil && event.Deleted) {
		c.DeletedNodes = append(c.DeletedNodes, before)
		c.DeletedAt[before.UID] = c.Clock()
		enterDeletion(c, before, event)
		before = nil
	}
	if c.Journal.Open && !event.Deleted && state.IsLinux(now) {
		nodeChange{c, before, now, event}.enter()
	}
	return replaced && !event.Deleted
}

func enterDeletion(c *state.Cluster, node *corev1.Node, event Event) {
	// A cloud controller may delete a Node that it last saw as NotReady, just after the Node has become Ready.
	const decidingTakes = 2 * time.Second
	if c.Journal.Nodes[node.UID] == nil {
		return
	}
	host := c.Find(state.Existing(node))
	host.Node = node
	host.MachineName = cmp.Or(host.MachineName, c.Journal.Nodes[node.UID].Machine)
	entry := About(journal.NodeDeletion, host)
	entry.Down = entry.Down || entry.At.Sub(facts.LastTurn(node)) < decidingTakes
	entry.Unseen = event.Listed && event.NearOutage
	c.Journal.Add(entry)
	delete(c.Journal.Nodes, node.UID)
}

// nodeChange is two forms of one Node. Before is nil for a Node that has just registered.
type nodeChange struct {
	cluster     *state.Cluster
	before, now *corev1.Node
	event       Event
}

// enter adds the causes before their effects, since one event may show a whole update.
func (n nodeChange) enter() {
	if n.cluster.Journal.Nodes[n.now.UID] == nil {
		n.cluster.Journal.Nodes[n.now.UID] = &journal.Progress{
			Pool: poolName(n.cluster, n.now), Machine: n.cluster.Find(state.Existing(n.now)).MachineName, Joining: true,
		}
		n.before = &corev1.Node{}
		n.add(journal.Registration, func(*journal.Entry) {})
	}
	progress := n.cluster.Journal.Nodes[n.now.UID]
	n.enterPoolMove(progress)
	n.enterConfig(progress)
	n.enterTaints(progress)
	if n.now.Spec.Unschedulable && !n.before.Spec.Unschedulable {
		n.add(journal.Cordon, func(e *journal.Entry) { e.By = string(state.CordonedBy(n.now)) })
	}
	n.enterHealth(progress)

	done := facts.IsDone(n.now)
	if done && progress.Updating {
		n.add(journal.UpdateEnd, func(*journal.Entry) {})
	}
	if done {
		progress.Updating, progress.Failing = false, false
	}
	if state.IsReady(n.now) && (done || len(n.cluster.Pools) == 0) {
		progress.Joining = false
	}
}

func (n nodeChange) add(what journal.What, fill func(*journal.Entry)) {
	host := n.cluster.Find(state.Existing(n.now))
	host.MachineName = cmp.Or(host.MachineName, n.cluster.Journal.Nodes[n.now.UID].Machine)
	entry := About(what, host)
	entry.Down = !state.IsReady(n.before)
	entry.CordonedBy = cmp.Or(entry.CordonedBy, string(state.CordonedBy(n.before)))
	entry.Unseen = n.event.Listed && n.event.NearOutage
	fill(&entry)
	n.cluster.Journal.Add(entry)
}

func (n nodeChange) enterPoolMove(progress *journal.Progress) {
	if maps.Equal(n.before.Labels, n.now.Labels) {
		return
	}
	pool := poolName(n.cluster, n.now)
	if pool == progress.Pool {
		return
	}
	progress.Pool = pool
	n.add(journal.PoolMove, func(e *journal.Entry) {
		// A label that was taken away has no writer.
		for _, key := range slices.Sorted(maps.Keys(n.now.Labels)) {
			if was, had := n.before.Labels[key]; !had || was != n.now.Labels[key] {
				e.By = string(state.WriterOf(n.now, "f:metadata", "f:labels", "f:"+key))
			}
		}
	})
}

func (n nodeChange) enterTaints(progress *journal.Progress) {
	for _, taint := range n.now.Spec.Taints {
		had := slices.ContainsFunc(n.before.Spec.Taints, func(old corev1.Taint) bool { return old.MatchTaint(&taint) })
		// The stages of a join wait for the system's own taints to go.
		if had || mirrorsHealth(taint) || (progress.Joining && facts.IsSystemTaint(taint)) {
			continue
		}
		n.add(journal.Taint, func(e *journal.Entry) {
			e.Value = taint.Key
			e.Detail = fmt.Sprintf("the taint is %s:%s", taint.Key, taint.Effect)
			// All the taints have one manager, so only the event that adds a taint says who did.
			if !n.event.Listed {
				e.By = string(state.WriterOf(n.now, "f:spec", "f:taints"))
			}
		})
	}
}

func (n nodeChange) enterConfig(progress *journal.Progress) {
	was, is := n.before.Annotations, n.now.Annotations
	writerOf := func(key string) string { return string(state.WriterOf(n.now, "f:metadata", "f:annotations", "f:"+key)) }
	// A Node's first config is a part of its join.
	configured := was[state.DesiredConfig] != "" && is[state.DesiredConfig] != ""
	switch {
	case configured && was[state.DesiredConfig] != is[state.DesiredConfig]:
		progress.Updating = true
		n.add(journal.NewConfig, func(e *journal.Entry) {
			e.By, e.Value = writerOf(state.DesiredConfig), is[state.DesiredConfig]
			e.Detail = fmt.Sprintf("desiredConfig was %s, is %s", was[state.DesiredConfig], e.Value)
		})
	case is[state.DesiredConfig] != "" && was[facts.DesiredImage] != is[facts.DesiredImage],
		progress.Joining && !progress.Updating && facts.IsUpdating(n.now):
		progress.Updating = true
		n.add(journal.NewConfig, func(e *journal.Entry) {
			e.By = writerOf(facts.DesiredImage)
			e.Detail = fmt.Sprintf("desiredConfig is %s, and desiredImage %q", is[state.DesiredConfig], is[facts.DesiredImage])
		})
	}
	if asked := is[state.DesiredDrain]; asked != was[state.DesiredDrain] && strings.HasPrefix(asked, "drain-") {
		n.add(journal.Drain, func(e *journal.Entry) { e.By, e.Detail = writerOf(state.DesiredDrain), "desiredDrain is "+asked })
	}
	// A daemon that retries passes through Working, and is still in the same trouble.
	if facts.IsFailing(n.now) && !progress.Failing && !progress.Joining {
		progress.Failing = true
		n.add(journal.Degraded, func(e *journal.Entry) {
			e.NearOutage = n.event.NearOutage
			e.Detail = fmt.Sprintf("the daemon is %s: %s", is[state.ConfigState], is[state.ConfigReason])
		})
	}
}

func (n nodeChange) enterHealth(progress *journal.Progress) {
	if facts.Rebooted(n.before, n.now) {
		n.add(journal.Reboot, func(e *journal.Entry) {
			e.Detail = fmt.Sprintf("boot ID was %s, is %s", n.before.Status.NodeInfo.BootID, n.now.Status.NodeInfo.BootID)
		})
		return
	}
	was, is := state.ReadyCondition(n.before), state.ReadyCondition(n.now)
	// A NotReady period that a broken watch missed still moves the condition's timestamp.
	stayedReady := state.IsReady(n.now) && was.LastTransitionTime.Equal(&is.LastTransitionTime)
	if progress.Joining || !state.IsReady(n.before) || stayedReady {
		return
	}
	n.add(journal.Lapse, func(e *journal.Entry) {
		e.Stamp = is.LastTransitionTime.Time
		// The control plane gives up on a node whose heartbeats it cannot see. A kubelet that says "not ready" has its own reason.
		e.NearOutage = n.event.NearOutage && is.Status != corev1.ConditionFalse
		at := e.Stamp.UTC().Format(time.RFC3339)
		e.Detail = strings.TrimSuffix(fmt.Sprintf("Ready became %s at %s: %s", is.Status, at, is.Message), ": ")
		if is.Status == corev1.ConditionTrue {
			e.Detail = "it became Ready again at " + at + ", while out of sight"
		}
	})
}

package monitor

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

func (m *Monitor) nodeChanged(before, now *corev1.Node, event store.Event) {
	if !state.IsLinux(now) {
		return
	}
	if before != nil && (event.Deleted || before.UID != now.UID) {
		m.nodeDeleted(before)
		before = nil
	}
	if event.Deleted {
		return
	}
	d := m.disruptions[now.Name]
	if before == nil {
		// A Node that registers again during a disruption is judged as a part of that disruption.
		if d == nil && m.joinOf(m.cluster.Find(state.Named(now.Name))) == "" {
			m.beginJoinByHand(now)
		}
		return
	}
	// After a long gap, a whole update or a whole maintenance may lie between two forms of a Node.
	listed := event.Listed
	hidden := listed && event.NearOutage
	given := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool {
			return before.Annotations[key] != "" && before.Annotations[key] != now.Annotations[key]
		})
	}
	chosen := given(state.DesiredConfig) || before.Annotations[facts.DesiredImage] != now.Annotations[facts.DesiredImage]
	wasUpdating := facts.IsUpdating(before)
	begins := chosen || (facts.IsUpdating(now) && !wasUpdating)
	// A new config that comes in the middle of an update is a part of that update.
	alreadyFollowed := d != nil && d.test == updates && (!chosen || wasUpdating)
	if begins && !alreadyFollowed {
		if d != nil {
			m.endDisruption(d)
		}
		d = m.beginUpdate(before, now)
		if chosen && !listed {
			m.countRollout(now)
		}
	}
	if d == nil {
		d = m.atRest(before, now)
		if d == nil {
			return
		}
	}
	d.unseen = d.unseen || hidden || (listed && d.test == updates)
	m.follow(d, before, now)
}

// atRest checks a node that is not joining, leaving or disrupted. It returns the disruption that this event begins, if any.
func (m *Monitor) atRest(before, now *corev1.Node) *disruption {
	lapsed := slices.ContainsFunc(m.cluster.Journal.After(m.applied), func(entry journal.Entry) bool {
		return entry.What == journal.Lapse || entry.What == journal.Reboot
	})
	moved := len(state.Missing(facts.PrimaryIPs(before), facts.PrimaryIPs(now))) > 0
	if !lapsed && !moved && len(m.Invariants) == 0 {
		return nil
	}
	host := m.cluster.Find(state.Existing(before))
	if m.joinOf(host) != "" || m.removals[host.MachineName] != nil {
		return nil
	}
	asked := m.askedBy(host)
	for _, invariant := range m.Invariants {
		was := host
		was.Cluster, was.Node = nil, before
		if v := invariant.Judge(was, host); asked == "" && !v.Inconclusive && (v.Status == check.Terminal || v.Status == check.Blocked) {
			m.find(added(invariant.Name), invariant.Stage, host, v)
		}
	}
	if !lapsed && !moved {
		return nil
	}
	return m.beginLapse(before, asked)
}

// cordonedOnPurpose is false of a cordon that the product has made, and perhaps forgotten to lift.
func cordonedOnPurpose(node *corev1.Node) bool {
	who := actor.OfWriter(state.CordonedBy(node))
	return who != actor.Product && who != actor.Unknown
}

// nodeDeleted ends what was under way on the Node. The account judges the deletion itself.
func (m *Monitor) nodeDeleted(node *corev1.Node) {
	host := m.cluster.Find(state.Existing(node))
	if m.removals[host.MachineName] != nil {
		return
	}
	// A Machine's join or an update goes on without a Node that was down, and then says at which stage the Node was lost.
	if key := m.joinOf(host); key == node.Name || (key != "" && state.IsReady(node)) {
		m.overtakeJoin(key)
	}
	spot := store.About(journal.NodeDeletion, host).Spot
	if d := m.disruptions[node.Name]; d != nil && (state.IsReady(node) || d.test != updates || d.stuck || spot) {
		m.overtakeDisruption(d)
	}
}

// returnChecks are the stages that a node must hold again after a disruption: those that it held before.
func (m *Monitor) returnChecks(before *corev1.Node, stages ...stage.Stage) (checks []check.Check) {
	host := m.cluster.Find(state.Existing(before))
	for _, s := range stages {
		if own := s == stage.Ready || s == stage.MachineConfig || s == stage.Identity; own || check.Judge(s, host).Met() {
			checks = append(checks, ofMember(s))
		}
	}
	return checks
}

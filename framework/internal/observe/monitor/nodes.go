package monitor

import (
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// Through these a MachineHealthCheck and the medik8s operators ask for a reboot.
	remediationAnnotation = "host.metal3.io/external-remediation"
	remediationTaints     = "medik8s.io/"
	spotLabel             = "machine.openshift.io/interruptible-instance"
)

func (m *Monitor) nodeChanged(before, now *corev1.Node, event store.Event, listed bool) {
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
	c := m.changes[now.Name]
	if before == nil {
		// A Node that returns within a change is that change's to judge.
		if c == nil && m.joinOf(m.cluster.Find(state.Named(now.Name))) == "" {
			m.beginJoinByHand(now)
		}
		return
	}
	// After a long gap, a whole update or a whole maintenance may lie between two forms of a Node.
	hidden := listed && event.NearOutage
	given := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool {
			return before.Annotations[key] != "" && before.Annotations[key] != now.Annotations[key]
		})
	}
	chosen := given(state.DesiredConfig) || before.Annotations[facts.DesiredImage] != now.Annotations[facts.DesiredImage]
	if (chosen || (facts.IsUpdating(now) && !facts.IsUpdating(before))) && (c == nil || c.test != updates || (chosen && !facts.IsUpdating(before))) {
		if c != nil {
			m.endChange(c)
		}
		if c = m.beginUpdate(before, now); chosen && !listed {
			m.countRollout(now)
		}
	}
	if c == nil {
		if c = m.atRest(before, now); c == nil {
			return
		}
	}
	c.unseen = c.unseen || hidden || (listed && c.test == updates)
	c.notReady = append(c.notReady[:min(len(c.notReady), mostNotReady)], private.Of(m.cluster).NotReadyEvents[now.UID]...)
	m.follow(c, before, now)
}

// atRest checks a node that nothing is known to be happening to. It returns the change that begins, if one does.
func (m *Monitor) atRest(before, now *corev1.Node) *change {
	lapsed := len(private.Of(m.cluster).NotReadyEvents[now.UID]) > 0 || rebooted(before, now)
	moved := len(state.Missing(facts.PrimaryIPs(before), facts.PrimaryIPs(now))) > 0
	if !lapsed && !moved && len(m.Invariants) == 0 {
		return nil
	}
	host := m.cluster.Find(state.Existing(before))
	if m.joinOf(host) != "" || m.removals[host.MachineName] != nil {
		return nil
	}
	asked := askedBy(before, host)
	for _, invariant := range m.Invariants {
		was := host
		was.Cluster, was.Node, private.Of(&was).NotReadyEvents = nil, before, nil
		if v := invariant.Judge(was, host); asked == "" && !v.Inconclusive && (v.Status == check.Terminal || v.Status == check.Blocked) {
			m.find(added(invariant.Name), invariant.Stage, host, v)
		}
	}
	if !lapsed && !moved {
		return nil
	}
	return m.beginLapse(before, asked)
}

// askedBy says what in the API explains that a node goes down, or returns "".
func askedBy(before *corev1.Node, host state.Host) string {
	for _, node := range []*corev1.Node{before, host.Node} {
		switch {
		case node == nil:
		case facts.HasTaint(node, state.MarkLabel):
			return ofARun
		case facts.HasTaint(node, facts.AutoscalerRemovalTaint):
			return "the cluster autoscaler is removing it"
		case cordonedOnPurpose(node):
			return strings.TrimSuffix("it was cordoned with "+string(state.CordonedBy(node)), " with ")
		case slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, remediationTaints) }):
			return "it is being remediated"
		}
	}
	if host.Machine != nil && metav1.HasAnnotation(host.Machine.ObjectMeta, remediationAnnotation) {
		return "it is being remediated"
	}
	return ""
}

// cordonedOnPurpose is false of a cordon that the product has made, and perhaps forgotten to lift.
func cordonedOnPurpose(node *corev1.Node) bool {
	by := state.CordonedBy(node)
	return by.IsStranger() || by == state.Suite
}

func isSpot(node *corev1.Node, machine *machinev1.Machine) bool {
	return metav1.HasLabel(node.ObjectMeta, spotLabel) || (machine != nil && metav1.HasLabel(machine.ObjectMeta, spotLabel))
}

func rebooted(before, now *corev1.Node) bool {
	was, is := before.Status.NodeInfo.BootID, now.Status.NodeInfo.BootID
	return was != "" && is != "" && was != is
}

// nodeDeleted takes the deletion of a Ready Node for a person's, since a cloud controller deletes only one that is not.
func (m *Monitor) nodeDeleted(node *corev1.Node) {
	host := m.cluster.Find(state.Existing(node))
	if m.removals[host.MachineName] != nil {
		return
	}
	m.observe(leaves, "Node %s was deleted", node.Name)
	const why = "its Node was deleted"
	if key := m.joinOf(host); key == node.Name || (key != "" && state.IsReady(node)) {
		m.cutShort(m.joins[key], why)
		delete(m.joins, key)
	}
	if c := m.changes[node.Name]; c != nil && (state.IsReady(node) || c.test != updates || c.stuck || isSpot(node, host.Machine)) {
		m.overtake(c, why)
	}
}

func isFailing(node *corev1.Node) bool {
	return slices.Contains([]string{"Degraded", "Unreconcilable"}, node.Annotations[state.ConfigState])
}

// returnChecks are the stages that a node must hold again after a change: those that it held before.
func (m *Monitor) returnChecks(before *corev1.Node, stages ...stage.Stage) (checks []check.Check) {
	host := m.cluster.Find(state.Existing(before))
	for _, s := range stages {
		if own := s == stage.Ready || s == stage.MachineConfig || s == stage.Identity; own || check.Judge(s, host).Met() {
			checks = append(checks, ofMember(s))
		}
	}
	return checks
}

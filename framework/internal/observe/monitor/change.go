package monitor

import (
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const topologyAnnotation = state.MCOPrefix + "controlPlaneTopology"

// change is a member's way through an update, or through a lapse: a reboot, a spell of not being Ready or a change of address outside one.
type change struct {
	*episode
	// before is the Node as it was when the change began, and last its latest form.
	before, last *corev1.Node
	// drained and booted are when the drain was seen to end, and the first new boot to begin.
	drained, booted time.Time
	// unseen is true if a part of the change may have passed while the watch could not see.
	unseen bool
}

func (m *Monitor) beginUpdate(before, now *corev1.Node) *change {
	c := &change{before: before, last: now}
	// Identity comes early, since a new address also upsets the stages that compare addresses.
	checks := append([]check.Check{{Stage: stage.Drain, Judge: check.OnNode(c.draining)}, {Stage: stage.Boot, Judge: check.OnNode(c.rebooting)}},
		m.returnChecks(before, stage.Identity, stage.CloudProvider, stage.MachineLink, stage.Ready, stage.ServingCSR, stage.MachineConfig)...)
	c.episode = m.newEpisode("the update", updates, now.Name, state.Existing(before), checks)
	switch {
	case facts.HasTaint(now, state.MarkLabel):
		c.excuse = ofARun
	case !state.IsReady(before) && !facts.IsUpdating(before):
		c.excuse = "it was not Ready before its update"
	}
	if isDrained(now) {
		c.drained = m.now
	}
	m.changes[now.Name] = c
	m.say("", "%s is updating to %s", now.Name, now.Annotations[state.DesiredConfig])
	return c
}

// beginLapse follows a node that has gone down outside an update. Asked says what explains that, if anything does.
func (m *Monitor) beginLapse(before *corev1.Node, asked string) *change {
	c := &change{before: before, last: before}
	c.episode = m.newEpisode("the return", staysReady, before.Name, state.Existing(before), m.returnChecks(before, stage.Ready, stage.Identity))
	c.excuse = asked
	if asked == "" {
		m.say(result.Inconclusive, "%s has changed, and nothing had asked for that", before.Name)
	}
	m.changes[before.Name] = c
	return c
}

// isDrained goes by the controller's word, and by the cordon that a drain begins with.
func isDrained(node *corev1.Node) bool {
	return node.Spec.Unschedulable && strings.HasPrefix(node.Annotations[facts.LastAppliedDrain], "drain-")
}

// draining has no timeout. A watch sees no pods, so it cannot tell whose budget a drain waits for. The daemon gives up after an hour.
func (c *change) draining(host state.Host) check.Verdict {
	if !facts.AwaitsDrain(host.Node) || facts.IsFailing(host.Node) || !state.IsReady(host.Node) {
		return check.Met()
	}
	v := check.UpdateDrainUnfinished.Unmet(check.Waiting)
	v.Patient = true
	return v
}

// rebooting holds unless a reboot is due or under way. Some updates drain a node and do not reboot it.
func (c *change) rebooting(host state.Host) check.Verdict {
	node := host.Node
	due := isDrained(node) && !strings.HasPrefix(node.Annotations[state.DesiredDrain], "uncordon-") && !facts.IsFailing(node)
	silent := state.ReadyCondition(node).Status == corev1.ConditionUnknown
	// A watch that began during the update may have missed the reboot.
	if !c.booted.IsZero() || !facts.IsUpdating(node) || (!due && !silent) || (c.unseen && !silent && facts.IsUpdating(c.before)) {
		return check.Met()
	}
	return check.NewBoot(c.before.Status.NodeInfo.BootID).Judge(host)
}

// follow notes what one event shows of a change. A drain and a reboot may both be over within a tick.
func (m *Monitor) follow(c *change, before, now *corev1.Node) {
	c.last = now
	if c.drained.IsZero() && isDrained(now) {
		c.drained = m.now
	}
	if !facts.Rebooted(before, now) || !c.booted.IsZero() {
		return
	}
	c.booted = m.now
	// The operator drains no node of a single-node cluster.
	if c.test != updates || c.excuse != "" || now.Annotations[topologyAnnotation] == string(configv1.SingleReplicaTopologyMode) {
		return
	}
	switch host := m.cluster.Find(state.Existing(now)); {
	case !c.drained.IsZero():
		m.judged(drainsFirst)
	case c.unseen:
		m.leaveUnchecked(drainsFirst, stage.Drain, "whether "+now.Name+" was drained before its reboot", "the watch could not see it then")
	case m.askedBy(host) != "":
		m.observe(drainsFirst, "%s rebooted before its drain had ended, which is no finding as %s", now.Name, m.askedBy(host))
	default:
		fault := check.NewFault("update-reboot-without-drain", "a node rebooted for an update without its drain")
		m.find(drainsFirst, stage.Drain, host, fault.Unmet(check.Terminal,
			fmt.Sprintf("before the reboot, desiredDrain was %q, lastAppliedDrain %q and spec.unschedulable %t",
				before.Annotations[state.DesiredDrain], before.Annotations[facts.LastAppliedDrain], before.Spec.Unschedulable)))
	}
}

func (m *Monitor) stepChange(c *change, charged time.Duration) {
	if m.step(c.episode, charged) || (c.stuck && m.cluster.Nodes[c.host] == nil) {
		m.endChange(c)
	}
}

// overtakeChange ends the change of a node that is being removed. If the node is down, the ruling on the deletion says whether it has failed.
func (m *Monitor) overtakeChange(c *change) {
	if !state.IsReady(c.last) || facts.IsFailing(c.last) {
		m.overtake(c.episode, comesBack)
	}
	m.endChange(c)
}

func (m *Monitor) endChange(c *change) {
	delete(m.changes, c.host)
	m.draw(c.test, m.phasesOf(c))
	if c.excuse != "" || !c.holds() {
		return
	}
	if m.judged(comesBack); c.test == updates {
		m.judged(updates)
		m.judged(rollsOut)
		m.timed(c.host, m.now.Sub(c.began))
	}
}

// phasesOf divides a change into its drain, its reboot and its return. What has no drain and no reboot is one span.
func (m *Monitor) phasesOf(c *change) (spans []result.Span) {
	from, rest := c.began, stage.Ready
	add := func(s stage.Stage, to time.Time, met bool) {
		spans = append(spans, result.Span{Node: c.host, Stage: s, From: from.UTC(), To: to.UTC(), Met: met, Detail: c.what})
		from = to
	}
	if c.test == updates && !c.drained.IsZero() {
		add(stage.Drain, c.drained, true)
	} else if c.test == updates && c.booted.IsZero() {
		rest = stage.MachineConfig
	}
	if c.booted.After(from) {
		add(stage.Boot, c.booted, true)
	}
	if c.holds() {
		add(rest, m.now, true)
		return spans
	}
	add(c.heldAt(), m.now, false)
	spans[len(spans)-1].Detail += ", held at " + c.wait.Status()
	return spans
}

package monitor

import (
	"fmt"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	topologyAnnotation = state.MCOPrefix + "controlPlaneTopology"
	// mostNotReady bounds what is kept of a node that flaps for a day.
	mostNotReady = 10
)

// change is a member's way through an update, or through a lapse: a reboot, a spell of not being Ready or a change of address outside one.
type change struct {
	*episode
	// before is the Node as it was when the change began, and last its latest form.
	before, last *corev1.Node
	// drained and booted are when the drain was seen to end, and the first new boot to begin.
	drained, booted time.Time
	notReady        []tracked.NotReadyEvent
	// unseen is true if a part of the change may have passed while the watch could not see.
	unseen bool
	// weighed is true once a lapse has been judged.
	weighed bool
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
	if c.excuse, c.weighed = asked, asked != ""; c.weighed {
		m.observe(staysReady, "%s is down, or has been, which is no finding as %s", before.Name, asked)
	} else {
		m.say(result.Inconclusive, "%s has changed, and nothing had asked for that", before.Name)
	}
	m.changes[before.Name] = c
	return c
}

// isDrained goes by the controller's word, and by the cordon that a drain begins with.
func isDrained(node *corev1.Node) bool {
	return node.Spec.Unschedulable && strings.HasPrefix(node.Annotations[facts.LastAppliedDrain], "drain-")
}

func awaitsDrain(node *corev1.Node) bool {
	asked := node.Annotations[state.DesiredDrain]
	return strings.HasPrefix(asked, "drain-") && asked != node.Annotations[facts.LastAppliedDrain]
}

// draining has no timeout. A watch sees no pods, so it cannot tell whose budget a drain waits for. The daemon gives up after an hour.
func (c *change) draining(host state.Host) check.Verdict {
	if !awaitsDrain(host.Node) || isFailing(host.Node) || !state.IsReady(host.Node) {
		return check.Met()
	}
	v := check.Unmet(check.Waiting, "the drain for a config update has not finished")
	v.Patient = true
	return v
}

// rebooting holds unless a reboot is due or under way. Some updates drain a node and do not reboot it.
func (c *change) rebooting(host state.Host) check.Verdict {
	node := host.Node
	due := isDrained(node) && !strings.HasPrefix(node.Annotations[state.DesiredDrain], "uncordon-") && !isFailing(node)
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
	if !rebooted(before, now) || !c.booted.IsZero() {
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
	case askedBy(before, host) != "":
		m.observe(drainsFirst, "%s rebooted before its drain had ended, which is no finding as %s", now.Name, askedBy(before, host))
	default:
		m.find(drainsFirst, stage.Drain, host, check.Unmet(check.Terminal, "a node rebooted for an update without its drain",
			fmt.Sprintf("before the reboot, desiredDrain was %q, lastAppliedDrain %q and spec.unschedulable %t",
				before.Annotations[state.DesiredDrain], before.Annotations[facts.LastAppliedDrain], before.Spec.Unschedulable)))
	}
}

func (m *Monitor) stepChange(c *change, charged time.Duration) {
	over := m.step(c.episode, charged)
	switch {
	// What asked for a lapse may be in an event of another kind, which is still on its way.
	case over && (c.test == updates || m.now.Sub(c.began) >= lag):
		m.endChange(c)
	case c.stuck && m.cluster.Nodes[c.host] == nil:
		m.endChange(c)
	case c.stuck:
		m.weigh(c)
	}
}

// overtake ends the change of a node that is being removed.
func (m *Monitor) overtake(c *change, why string) {
	machine := m.cluster.Find(c.target).Machine
	if spot := isSpot(c.last, machine); c.excuse == "" && (spot || (c.test != updates && m.now.Sub(c.began) < lag)) {
		if c.excuse, c.weighed = why, true; spot {
			c.excuse = "it was a spot instance"
		}
		m.observe(staysReady, "%s went down, which is no finding as %s", c.host, c.excuse)
	}
	if !c.stuck && c.excuse == "" && !state.IsReady(c.last) {
		m.leaveUnchecked(comesBack, stage.Ready, "whether "+c.host+" would have come back", why)
	}
	m.endChange(c)
}

func (m *Monitor) endChange(c *change) {
	delete(m.changes, c.host)
	m.weigh(c)
	m.draw(c.test, m.phasesOf(c))
	if c.excuse != "" || !c.holds() {
		return
	}
	if m.judged(comesBack); c.test == updates {
		m.judged(updates)
		m.timed(c.host, m.now.Sub(c.began))
	}
}

// weigh judges a lapse that nothing has asked for, by the invariants that a run checks of the nodes it was not given.
func (m *Monitor) weigh(c *change) {
	if c.test == updates || c.weighed {
		return
	}
	c.weighed = true
	host := m.cluster.Find(c.target)
	host.Node, private.Of(&host).NotReadyEvents = c.last, c.notReady
	before := state.Host{Node: c.before}
	for _, each := range []struct {
		test      test
		invariant check.Invariant
		cause     string
	}{
		{notRebooted, check.NotRebooted, "a node rebooted, and nothing had asked for that"},
		{staysReady, check.StaysReady, "a node stopped being Ready, and nothing had asked for that"},
	} {
		v, claim := each.invariant.Judge(before, host), "whether anything had asked for what happened to "+c.host
		switch {
		case v.Met():
		case v.Inconclusive, v.Status == check.Waiting && !c.stuck:
			m.leaveUnchecked(each.test, each.invariant.Stage, "whether "+c.host+" stayed Ready", "its heartbeats may have been lost in an outage of the API")
		case c.unseen:
			m.leaveUnchecked(each.test, each.invariant.Stage, claim, "the watch could not see it then")
		default:
			v.Cause = each.cause
			m.find(each.test, each.invariant.Stage, host, v)
		}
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

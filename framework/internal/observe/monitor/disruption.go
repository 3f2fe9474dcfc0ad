package monitor

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// disruption follows a node through a config update, or through a lapse.
// A lapse is a reboot, a NotReady period or a change of address outside an update.
type disruption struct {
	*episode
	// before is the Node as it was when the disruption began, and last is its latest form.
	before, last *corev1.Node
	// drained and booted are when the drain was seen to end, and the first new boot to begin.
	drained, booted time.Time
	// unseen is true if a part of the disruption may have passed while the API was unreachable.
	unseen bool
}

func (m *Monitor) beginUpdate(before, now *corev1.Node) *disruption {
	d := &disruption{before: before, last: now}
	checks := []check.Check{
		{Stage: stage.Drain, Judge: check.OnNode(d.draining)},
		{Stage: stage.Boot, Judge: check.OnNode(d.rebooting)},
	}
	// Identity comes early, since a new address also upsets the stages that compare addresses.
	afterBoot := []stage.Stage{stage.Identity, stage.CloudProvider, stage.MachineLink, stage.Ready, stage.ServingCSR, stage.MachineConfig}
	checks = append(checks, m.returnChecks(before, afterBoot...)...)
	d.episode = m.newEpisode("the update", updates, now.Name, state.Existing(before), checks)
	switch {
	case facts.HasTaint(now, state.MarkLabel):
		d.excuse = ofARun
	case !state.IsReady(before) && !facts.IsUpdating(before):
		d.excuse = "it was not Ready before its update"
	}
	if isDrained(now) {
		d.drained = m.now
	}
	m.disruptions[now.Name] = d
	m.say("", "%s is updating to %s", now.Name, now.Annotations[state.DesiredConfig])
	return d
}

// beginLapse follows a node that has gone down outside an update. Asked says what explains that, if anything does.
func (m *Monitor) beginLapse(before *corev1.Node, asked string) *disruption {
	d := &disruption{before: before, last: before}
	checks := m.returnChecks(before, stage.Ready, stage.Identity)
	d.episode = m.newEpisode("the return", staysReady, before.Name, state.Existing(before), checks)
	d.excuse = asked
	if asked == "" {
		m.say(result.Inconclusive, "%s has changed, and nothing had asked for that", before.Name)
	}
	m.disruptions[before.Name] = d
	return d
}

// isDrained reports whether a node is cordoned, and the machine-config controller has acknowledged its drain request.
func isDrained(node *corev1.Node) bool {
	return node.Spec.Unschedulable && strings.HasPrefix(node.Annotations[facts.LastAppliedDrain], "drain-")
}

// draining has no timeout. A watch sees no pods, so it cannot tell whose budget a drain waits for. The daemon gives up after an hour.
func (d *disruption) draining(host state.Host) check.Verdict {
	if !facts.AwaitsDrain(host.Node) || facts.IsFailing(host.Node) || !state.IsReady(host.Node) {
		return check.Met()
	}
	v := check.UpdateDrainUnfinished.Unmet(check.Waiting)
	v.Patient = true
	return v
}

// rebooting holds unless a reboot is due or under way. Some updates drain a node and do not reboot it.
func (d *disruption) rebooting(host state.Host) check.Verdict {
	node := host.Node
	due := isDrained(node) && !strings.HasPrefix(node.Annotations[state.DesiredDrain], "uncordon-") && !facts.IsFailing(node)
	silent := state.ReadyCondition(node).Status == corev1.ConditionUnknown
	// A watch that began during the update may have missed the reboot.
	if !d.booted.IsZero() || !facts.IsUpdating(node) || (!due && !silent) || (d.unseen && !silent && facts.IsUpdating(d.before)) {
		return check.Met()
	}
	return check.NewBoot(d.before.Status.NodeInfo.BootID).Judge(host)
}

// follow notes what one event shows of a disruption. A drain and a reboot may both be over within a tick.
func (m *Monitor) follow(d *disruption, before, now *corev1.Node) {
	d.last = now
	if d.drained.IsZero() && isDrained(now) {
		d.drained = m.now
	}
	if !facts.Rebooted(before, now) || !d.booted.IsZero() {
		return
	}
	d.booted = m.now
	if d.test != updates || d.excuse != "" || facts.UpdatesUndrained(now) {
		return
	}
	switch host := m.cluster.Find(state.Existing(now)); {
	case !d.drained.IsZero():
		m.judged(drainsFirst)
	case d.unseen:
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

func (m *Monitor) stepDisruption(d *disruption, charged time.Duration) {
	if m.step(d.episode, charged) || (d.stuck && m.cluster.Nodes[d.host] == nil) {
		m.endDisruption(d)
	}
}

// overtakeDisruption ends the disruption of a node that is being removed.
// If the node is down, whether that is a failure depends on who deleted it: see [Monitor.judgeOvertaken].
func (m *Monitor) overtakeDisruption(d *disruption) {
	if !state.IsReady(d.last) || facts.IsFailing(d.last) {
		m.overtake(d.episode, comesBack)
	}
	m.endDisruption(d)
}

func (m *Monitor) endDisruption(d *disruption) {
	delete(m.disruptions, d.host)
	m.draw(d.test, m.phasesOf(d))
	if d.excuse != "" || !d.holds() {
		return
	}
	m.judged(comesBack)
	if d.test == updates {
		m.judged(updates)
		m.judged(rollsOut)
		m.timed(d.host, m.now.Sub(d.began))
	}
}

// phasesOf divides a disruption into its drain, its reboot and its return. One without a drain or a reboot is a single span.
func (m *Monitor) phasesOf(d *disruption) (spans []result.Span) {
	from, rest := d.began, stage.Ready
	add := func(s stage.Stage, to time.Time, met bool) {
		spans = append(spans, result.Span{Node: d.host, Stage: s, From: from.UTC(), To: to.UTC(), Met: met, Detail: d.what})
		from = to
	}
	if d.test == updates && !d.drained.IsZero() {
		add(stage.Drain, d.drained, true)
	} else if d.test == updates && d.booted.IsZero() {
		rest = stage.MachineConfig
	}
	if d.booted.After(from) {
		add(stage.Boot, d.booted, true)
	}
	if d.holds() {
		add(rest, m.now, true)
		return spans
	}
	add(d.heldAt(), m.now, false)
	spans[len(spans)-1].Detail += ", held at " + d.wait.Status()
	return spans
}

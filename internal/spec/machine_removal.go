package spec

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/host"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/premise"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

const (
	deleteAnnotation = "machine.openshift.io/delete-machine"
	// nodeMonitorGrace is the longest that a worker latency profile lets a silent kubelet count as Ready.
	nodeMonitorGrace = 5 * time.Minute
)

// act is the gate through which a scenario changes a clone or what it made. Any such change
// may end in a Machine's deletion, so the hosts are noted first.
func (c *Clone) act(ctx context.Context, what string, act func() error) error {
	if _, err := c.env.site.NoteHosts(ctx, c.lot.Entry); err != nil {
		return err
	}
	return c.env.site.Act(ctx, c.env.scenario.ID, what, act)
}

// patch merges fields into the spec of the clone's MachineSet.
func (c *Clone) patch(ctx context.Context, what string, spec map[string]any) error {
	patch, err := json.Marshal(map[string]any{"spec": spec})
	if err != nil {
		return err
	}
	name := c.name()
	return c.act(ctx, what+" MachineSet "+name, func() error {
		_, err := c.env.site.Cluster.MachineAPI.MachineSets(cluster.MachineNamespace).Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// SetDeletePolicy sets how the clone chooses among Machines that are otherwise alike.
func (c *Clone) SetDeletePolicy(ctx context.Context, policy machinev1.MachineSetDeletePolicy) {
	c.env.must("set the delete policy", c.patch(ctx, "set the delete policy of", map[string]any{"deletePolicy": policy}))
}

// ScaleDown removes a replica, and leaves the choice of Machine to the MachineSet controller.
func (c *Clone) ScaleDown(ctx context.Context) {
	c.env.letGo(c.name())
	c.env.must("scale the clone down", c.scaleBy(ctx, -1))
}

// letGo notes that a controller may now delete any Machine of one of the run's MachineSets.
func (e *Env) letGo(set string) {
	e.site.Timeline.Read(func(c *state.Cluster) {
		for _, machine := range c.MachinesOf(set) {
			e.premises.mayGo[machine.Name] = true
		}
	})
}

// awaitLeaving waits for a step of a deleted Machine's way out, which other people's pods may rightly slow down.
func (e *Env) awaitLeaving(ctx context.Context, m Member, check judge.Check, probes ...wait.Probe) error {
	if m.Node != nil {
		var grace wait.Probe
		check, grace = e.site.MindingGrace(check, m.Node.Name)
		probes = append(probes, grace)
	}
	_, err := e.site.Await(ctx, wait.Request{Target: m.Target(), Checks: []judge.Check{check}, Probes: probes})
	return err
}

// await waits for checks that need no probe on the node.
func (m Member) await(ctx context.Context, settle time.Duration, check judge.Check, probes ...wait.Probe) error {
	_, err := m.Clone.env.site.Await(ctx, wait.Request{Target: m.Target(), Checks: []judge.Check{check}, Probes: probes, Settle: settle})
	return err
}

// until is for setup: it waits a limited time for the cluster to show the effect of an act.
func (m Member) until(ctx context.Context, limit time.Duration, doing string, done func(*state.Cluster) bool) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it had not happened after %s", limit))
	defer cancel()
	m.Clone.env.must(doing, m.Clone.env.site.Timeline.Until(ctx, done))
}

// change edits the member's Machine, and returns once watchers have seen that.
// Until release is called, a failure at the stage that the change decides counts only if the Machine still shows it.
func (m Member) change(ctx context.Context, what string, edit func() error, decides stage.Stage, shows func(*machinev1.Machine) bool) (release func()) {
	const doing = "change the Machine"
	s := m.Clone.env.site
	m.Clone.env.must(doing, m.Clone.act(ctx, what+" Machine "+m.Name, edit))
	m.until(ctx, s.Budgets[stage.MachineLink], doing, func(c *state.Cluster) bool { return c.Machines[m.Name] != nil && shows(c.Machines[m.Name]) })
	return m.Clone.env.rely(func(_ context.Context, f failed) (act *premise.Act, _ error) {
		s.Timeline.Read(func(c *state.Cluster) {
			if last := cmp.Or(c.Machines[m.Name], c.DeletedMachines[m.Name]); f.at(decides) && last != nil && !shows(last) {
				act = premise.Actf("somebody else undid the scenario's change to a Machine", "the scenario had %s Machine %s", what, m.Name)
			}
		})
		return act, nil
	})
}

// MarkForDeletion asks that the next scale-down take this Machine.
func (m Member) MarkForDeletion(ctx context.Context) {
	annotate := func() error {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, deleteAnnotation)
		_, err := m.Clone.env.site.Cluster.MachineAPI.Machines(cluster.MachineNamespace).Patch(ctx, m.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}
	m.change(ctx, "annotated", annotate, stage.Removed, func(machine *machinev1.Machine) bool { return machine.Annotations[deleteAnnotation] != "" })
}

// ScaleDownWhileJoining adds a Machine, and removes a replica when that has an instance but no Node.
func (c *Clone) ScaleDownWhileJoining(ctx context.Context) Member {
	const doing = "catch a Machine between getting its instance and joining"
	joining := c.AddMachine(ctx)
	c.env.must(doing, joining.await(ctx, 0, judge.Of(stage.Instance)[0]))
	c.ScaleDown(ctx)
	if machine := c.env.site.Timeline.Find(joining.Target()).Machine; machine != nil && state.NodeRef(machine) != "" {
		c.env.must(doing, errors.New("its host joined too quickly"))
	}
	return joining
}

// Delete deletes the member's Machine, which its MachineSet then replaces.
func (m Member) Delete(ctx context.Context) {
	machines := m.Clone.env.site.Cluster.MachineAPI.Machines(cluster.MachineNamespace)
	m.Clone.env.premises.mayGo[m.Name] = true
	m.Clone.env.must("delete the Machine", m.Clone.act(ctx, "deleted Machine "+m.Name, func() error {
		return cluster.DeleteExactly(ctx, m.machine, machines.Delete)
	}))
}

// DeleteNode deletes the member's Node from under its kubelet, which does not register again.
func (m Member) DeleteNode(ctx context.Context) {
	const doing = "delete the Node"
	e := m.Clone.env
	e.must(doing, e.Nodes.Delete(ctx, m.Node))
	m.until(ctx, e.site.Budgets[stage.Removed], doing, func(c *state.Cluster) bool { return c.Nodes[m.Node.Name] == nil })
}

// KillKubelet stops the member's kubelet for good, and waits until the cluster calls the node unreachable.
func (m Member) KillKubelet(ctx context.Context) {
	const doing = "make the node unreachable"
	e := m.Clone.env
	space := e.pods(ctx)
	e.must(doing, e.disturb(ctx, m.Node, "stopped the kubelet on "+m.Node.Name, func() error {
		limited, cancel := context.WithTimeout(ctx, e.site.Budgets[stage.Workload])
		defer cancel()
		pod, err := host.StopKubelet(limited, space, m.Node.Name)
		e.removeAtEnd(ctx, space, pod)
		return err
	}))
	m.until(ctx, nodeMonitorGrace+e.site.Budgets[stage.Ready], doing, func(c *state.Cluster) bool {
		node := c.Nodes[m.Node.Name]
		return node != nil && state.ReadyCondition(node).Status == corev1.ConditionUnknown
	})
}

// AwaitChosen waits until a controller deletes this Machine, and not the other.
func (m Member) AwaitChosen(ctx context.Context, spared Member) error {
	return m.Clone.env.claim(m.await(ctx, 0, judge.Chosen(m.Name, spared.Name)))
}

// AwaitSpared checks for the settling time that the member keeps its Machine and its Ready Node.
func (m Member) AwaitSpared(ctx context.Context) error {
	e := m.Clone.env
	// A deleted Machine is the cause of whatever else is wrong, so it is asked about first.
	checks := append([]judge.Check{judge.Spared(m.Name)}, judge.Of(stage.MachineLink, stage.Ready, stage.Identity)...)
	return e.claim(e.await(ctx, m.Target(), e.settle, checks))
}

// AwaitRemoved waits until a deleted Machine is past its drain, and it, its Node and its instance are gone.
func (m Member) AwaitRemoved(ctx context.Context) error {
	e := m.Clone.env
	if err := e.awaitLeaving(ctx, m, judge.Drained(m.Name)); err != nil {
		return e.claim(err)
	}
	return e.claim(e.awaitRemoved(ctx, m))
}

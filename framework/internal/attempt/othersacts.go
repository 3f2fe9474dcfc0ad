package attempt

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/attempt/premise"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// This file has the rules that look in the journal for somebody else's change behind a failed wait.

var configChangedByOthers = check.NewFault("config-changed-by-others", "somebody else changed the config of the node's pool")

// attributed is a change with its author.
type attributed struct {
	journal.Entry
	by actor.Attribution
}

// since returns the changes since the scenario began that match.
func (a *Attempt) since(matches func(*journal.Entry) bool) (changes []attributed) {
	a.Client.Timeline.Read(func(c *state.Cluster) {
		for _, entry := range c.Journal.After(a.account.from) {
			if entry.IsChange() && matches(&entry) {
				changes = append(changes, attributed{entry, actor.Of(c, entry)})
			}
		}
	})
	return changes
}

func (c attributed) isOthers() bool { return c.by.Actor != actor.Product && c.by.Actor != actor.Suite }

// hostDeleted finds the deletion of a worker that the scenario has added or borrowed.
// If the worker had gone down first, the account still makes a finding of that.
func (a *Attempt) hostDeleted(_ context.Context, f Failed) (*premise.Act, error) {
	host := journal.Entry{Node: f.Host.Name, Machine: f.Host.MachineName}
	given := slices.ContainsFunc(a.account.given, func(worker state.Target) bool {
		found := a.Client.Timeline.Find(worker)
		return host.SameHost(&journal.Entry{Node: found.Name, Machine: found.MachineName})
	})
	if !given && !a.Borrows(f.Host.Name) {
		return nil, nil
	}
	for _, deletion := range a.since(func(e *journal.Entry) bool {
		return (e.What == journal.NodeDeletion || e.What == journal.MachineDeletion) && e.SameHost(&host)
	}) {
		switch {
		case deletion.by.Actor == actor.Remediation && slices.Contains(a.premises.unwatched, deletion.Machine):
			return premise.Actf(check.NewFault("health-check-resumed-by-others", "somebody else resumed or added a health check"),
				"%s, after the scenario had paused its checks", deletion.by.Evidence), nil
		case !deletion.isOthers() || deletion.by.Actor == actor.Remediation:
		case deletion.What == journal.NodeDeletion && deletion.by.Course != actor.Removal:
			fault := check.NewFault("node-deleted-by-others", "somebody else deleted the worker's Node")
			return &premise.Act{Fault: fault, Detail: deletion.by.Evidence}, nil
		default:
			return &premise.Act{Fault: machineDeletedByHand, Detail: deletion.by.Evidence}, nil
		}
	}
	return nil, nil
}

// hostTakenDown finds somebody else's reboot or stop of a worker, which can upset any stage.
func (a *Attempt) hostTakenDown(_ context.Context, f Failed) (*premise.Act, error) {
	node := cmp.Or(f.Host.Node, f.Host.DeletedNode)
	if node == nil {
		return nil, nil
	}
	for _, change := range a.since(func(e *journal.Entry) bool {
		return e.UID == node.UID && (e.What == journal.Reboot || e.What == journal.Lapse || e.What == journal.Degraded)
	}) {
		if change.isOthers() && (change.by.Course == actor.Maintenance || change.by.Actor == actor.SpotMarket) {
			fault := check.NewFault("node-taken-down-by-others", "somebody else has taken the node down")
			return premise.Actf(fault, "%s: %s", node.Name, change.by.Evidence), nil
		}
	}
	return nil, nil
}

// poolChanged finds a rollout, which drains and reboots the scenario's worker as well as any other.
func (a *Attempt) poolChanged(_ context.Context, f Failed) (*premise.Act, error) {
	node := f.Host.Node
	if node == nil || !f.At(stage.Boot, stage.Ready, stage.MachineConfig, stage.Workload, stage.Identity, stage.Drain) {
		return nil, nil
	}
	pools := []string{}
	a.Client.Timeline.Read(func(c *state.Cluster) {
		if pool, _ := c.PoolOf(node); pool != nil {
			pools = append(pools, pool.Name)
			// The suite's own pools inherit the workers' config.
			if pool.Labels[state.MarkLabel] != "" {
				pools = append(pools, "worker")
			}
		}
	})
	changes := a.since(func(e *journal.Entry) bool {
		return (e.What == journal.NewConfig && e.UID == node.UID) || (e.What == journal.Render && slices.Contains(pools, e.Pool))
	})
	for i, change := range changes {
		// A config that has not reached the node yet can upset only machine-config.
		isNewConfig := func(c attributed) bool { return c.What == journal.NewConfig }
		reached := f.Stage == stage.MachineConfig || slices.ContainsFunc(changes[i:], isNewConfig)
		if change.isOthers() && reached {
			return &premise.Act{Fault: configChangedByOthers, Detail: change.by.Evidence}, nil
		}
	}
	return nil, nil
}

// WorkerPoolChanged reports whether the product has given the worker pool another config, unasked, since the scenario began.
// That reaches the scenario's own workers too, in whichever pool they are.
func (a *Attempt) WorkerPoolChanged() bool {
	renders := a.since(func(e *journal.Entry) bool { return e.What == journal.Render && e.Pool == "worker" })
	return slices.ContainsFunc(renders, func(render attributed) bool { return render.by.Actor == actor.Product })
}

// othersAct finds a change by somebody else that has taken a bystander down, or is about to.
func (a *Attempt) othersAct(node *corev1.Node) *premise.Act {
	disturbing := []journal.What{
		journal.Reboot, journal.Lapse, journal.NewConfig, journal.Degraded, journal.NodeDeletion, journal.MachineDeletion,
	}
	for _, change := range a.since(func(e *journal.Entry) bool { return e.UID == node.UID && slices.Contains(disturbing, e.What) }) {
		if change.isOthers() {
			changed := check.NewFault("bystander-changed", "a bystander was changed")
			return &premise.Act{Fault: whoseDoing(changed, change.by), Detail: change.by.Evidence}
		}
	}
	return nil
}

func (a *Attempt) changedByOthers(_ context.Context, f Failed) (*premise.Act, error) {
	if f.Host.NodeBefore == nil {
		return nil, nil
	}
	return a.othersAct(f.Host.NodeBefore), nil
}

func (a *Attempt) removedByOthers(node *corev1.Node) bool {
	return slices.ContainsFunc(a.since(func(e *journal.Entry) bool { return e.UID == node.UID }), func(c attributed) bool {
		return c.isOthers() && c.by.Course == actor.Removal
	})
}

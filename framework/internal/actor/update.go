package actor

import (
	"cmp"
	"slices"

	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// update finds a config update that was under way. Each new config explains one reboot, and a whole upgrade explains only one.
func (s story) update() *Attribution {
	if s.change.What == journal.NodeDeletion {
		return nil
	}
	var config *journal.Entry
	rebootsLeft := 0
	for _, entry := range s.earlier(journal.NewConfig, journal.UpdateEnd, journal.Reboot, journal.Interruption) {
		switch {
		case entry.What == journal.Interruption && entry.AsksFor(journal.Reboot):
			rebootsLeft++ // The reset is not the update's reboot.
		case entry.What == journal.Interruption:
		case entry.What == journal.NewConfig:
			config = entry
			rebootsLeft = max(rebootsLeft, 0) + 1
		case entry.What == journal.Reboot:
			rebootsLeft--
		case s.change.What == journal.Lapse && s.change.At.Sub(entry.At) < Lag:
			// A daemon that has restarted the kubelet or the runtime is Done before the Node shows it.
		default:
			config, rebootsLeft = nil, 0
		}
	}
	if config == nil {
		return nil
	}
	answer := s.partOf(Update, config)
	switch {
	case s.change.What != journal.Reboot:
	case rebootsLeft <= 0:
		return s.own(Product, Update, "it had already rebooted for that config")
	case answer.Course == Upgrade && s.rebootedFor(answer):
		return s.own(Product, Upgrade, "it had already rebooted for this upgrade, and nobody has changed its config since")
	}
	return answer
}

func (s story) rebootedFor(upgrade *Attribution) bool {
	return slices.ContainsFunc(s.earlier(journal.Reboot), func(reboot *journal.Entry) bool {
		return reboot.Seq > upgrade.Root && Of(s.cluster, *reboot).Root == upgrade.Root
	})
}

func (s story) newConfig() *Attribution {
	written := s.written("it was given another config")
	if written.Actor != Product && written.Actor != Unknown {
		written.Course = Update
		return written
	}
	config, pool := s.change.Value, s.cluster.Pools[s.change.Pool]
	if len(s.cluster.Pools) == 0 {
		return s.own(Unknown, Update, "it was given another config, and the cluster has no pool that could say why")
	}
	// The controller may act on a pool, or on a Node's labels, that this process has not yet seen or no longer sees.
	known := s.change.OnTarget || (pool != nil && state.PoolTarget(pool) == config) || s.has(func(e *journal.Entry) bool {
		justMoved := e.What == journal.PoolMove && e.SameHost(s.change) && e.At.Sub(s.change.At).Abs() <= Lag
		return justMoved || (e.What == journal.Render && e.Pool == s.change.Pool && e.Value == config)
	})
	if config != "" && !known {
		written.Evidence += ", and that is not its pool's config"
		return cmp.Or(s.anotherRun(), written)
	}
	return s.rollout(config != "")
}

// queued finds the rollout in which a node awaits its turn.
func (s story) queued() *Attribution {
	justRendered := s.has(func(e *journal.Entry) bool {
		return e.What == journal.Render && e.Pool == s.change.Pool && e.At.Sub(s.change.At).Abs() <= Lag
	})
	if !s.change.Behind && !justRendered {
		return nil
	}
	return s.rollout(!s.change.OnTarget || justRendered)
}

// rollout finds why a node is due its pool's config or image: the node is new, it has moved to the pool, or the pool has a new config.
func (s story) rollout(ofConfig bool) *Attribution {
	cause := last(s.all(func(e *journal.Entry) bool {
		switch e.What {
		case journal.Registration, journal.PoolMove:
			return e.UID == s.change.UID && s.mayPrecede(e)
		case journal.Render:
			return e.Pool == s.change.Pool && s.mayPrecede(e)
		}
		return false
	}))
	// A new OS image can come at any time. A cause whose update has already ended does not explain it.
	if ended := last(s.earlier(journal.UpdateEnd)); cause != nil && ended != nil && cause.Seq < ended.Seq && !ofConfig {
		cause = nil
	}
	switch {
	case cause == nil, cause.What == journal.Render && !ofConfig && !cause.Found:
		return s.own(Unknown, Update, "pool %s has another config or OS image for it, and nothing says who wanted that", s.change.Pool)
	case cause.What == journal.Render:
		return s.partOf(Update, cause)
	case cause.What == journal.Registration || cause.Joining:
		return &Attribution{Actor: s.owner(), Course: Join, Evidence: "it is new, and takes its pool's config", Root: cause.Seq}
	}
	answer := story{s.cluster, s.journal, cause}.written("it was moved to pool " + cause.Pool)
	answer.Course = Update
	switch given := len(s.earlier(journal.Handover)) > 0; {
	case cause.By == "nodelink-controller":
		answer.Actor = s.owner() // It only copies the labels that somebody has put in a Machine's spec.
	case cause.By == "" && (given || s.change.Mark != ""):
		answer.Actor = Suite // A scenario takes its worker out of a pool by removing a label, which leaves no writer.
	case answer.Actor == Product:
		answer.Root = s.change.Seq // Nobody answers for a move until it has changed the node.
	}
	return answer
}

// render attributes a pool's new rendered config to whoever changed the pool's MachineConfigs since the previous render.
func (s story) render() *Attribution {
	previous := last(s.all(func(e *journal.Entry) bool {
		return e.What == journal.Render && e.Pool == s.change.Pool && e.Seq < s.change.Seq
	}))
	edits := s.all(func(e *journal.Entry) bool {
		recent := previous == nil || previous.At.Sub(e.At) <= Lag
		return e.What == journal.ConfigEdit && slices.Contains(e.Pools, s.change.Pool) && recent && s.mayPrecede(e)
	})
	// An edit that was heard of just before the last render may be the cause of this one, if no later edit is.
	if previous != nil && len(edits) > 0 && last(edits).Seq > previous.Seq {
		edits = slices.DeleteFunc(edits, func(e *journal.Entry) bool { return e.Seq < previous.Seq })
	}
	byActor := map[Actor]*Attribution{}
	for _, edit := range edits {
		answer := s.configEdit(edit)
		byActor[answer.Actor] = answer
	}
	if s.change.Mark != "" {
		byActor[Suite] = cmp.Or(byActor[Suite], s.own(Suite, Update, "pool %s belongs to a run of nodelife", s.change.Pool))
	}
	upgrade := s.upgrade()
	if len(edits) > 0 && !slices.ContainsFunc(edits, func(e *journal.Entry) bool { return !e.FromSettings }) {
		upgrade = nil // Somebody may change a KubeletConfig during an upgrade too.
	}
	return cmp.Or(byActor[Person], byActor[Suite], upgrade, byActor[Unknown], byActor[Product],
		s.own(Unknown, Update, "pool %s was given %s, and nothing says who wanted that", s.change.Pool, s.change.Value))
}

func (s story) configEdit(edit *journal.Entry) *Attribution {
	who := OfWriter(state.Writer(edit.By))
	switch {
	case edit.Deleted && edit.Mark != "":
		return s.own(Suite, Update, "a run of nodelife deleted its MachineConfig %s", edit.Value)
	case edit.Deleted && !edit.Generated:
		return s.own(Person, Update, "MachineConfig %s was deleted, and the product deletes only those that it generates", edit.Value)
	case edit.Generated && (who == Product || edit.Deleted):
		return s.own(Unknown, Update,
			"MachineConfig %s has changed, and is generated from settings that anybody may have changed", edit.Value)
	}
	return s.own(who, Update, "MachineConfig %s was written with %s", edit.Value, cmp.Or(edit.By, "no field manager"))
}

func (s story) upgrade() *Attribution {
	latest := last(s.all(func(e *journal.Entry) bool {
		return (e.What == journal.UpgradeBegin && s.mayPrecede(e)) || (e.What == journal.UpgradeEnd && e.Seq < s.change.Seq)
	}))
	if latest == nil || latest.What == journal.UpgradeEnd {
		return nil
	}
	return &Attribution{Actor: Person, Course: Upgrade, Evidence: "the cluster is upgrading to " + latest.Value, Root: latest.Seq}
}

// OfConfigs says who last changed one of a pool's MachineConfigs. It is for a pool that cannot render them.
func OfConfigs(c *state.Cluster, pool string) Attribution {
	render := journal.Entry{Seq: c.Journal.Last + 1, What: journal.Render, At: c.Clock(), Pool: pool}
	render.Mark = c.Pools[pool].Labels[state.MarkLabel]
	return Of(c, render)
}

package store

import (
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// generatedAnnotation is on each MachineConfig that the machine-config controller makes out of templates and settings.
const generatedAnnotation = state.MCOPrefix + "generated-by-controller-version"

func followPool(c *state.Cluster, before, now *mcfgv1.MachineConfigPool, event Event) bool {
	if !c.Journal.Open {
		return false
	}
	if before == nil || event.Deleted || !equality.Semantic.DeepEqual(before.Spec.NodeSelector, now.Spec.NodeSelector) {
		enterPoolMoves(c, now, event.Deleted)
	}
	if before == nil || event.Deleted {
		return false
	}
	entry := journal.Entry{At: c.Clock(), Pool: now.Name, Situation: journal.Situation{Mark: now.Labels[state.MarkLabel]}}
	if now.Spec.Paused && !before.Spec.Paused {
		pause := entry
		pause.What = journal.Pause
		pause.By = string(state.WriterOf(now, "f:spec", "f:paused"))
		c.Journal.Add(pause)
	}
	// A new pool's first config changes nothing for a node, unless the pool takes the node from another.
	if was, is := state.PoolTarget(before), state.PoolTarget(now); was != "" && was != is {
		entry.What = journal.Render
		entry.Value = is
		entry.Detail = "its config was " + was + ", and is " + is
		c.Journal.Add(entry)
	}
	return false
}

// enterPoolMoves finds the Nodes that a pool has just taken or given up.
func enterPoolMoves(c *state.Cluster, pool *mcfgv1.MachineConfigPool, deleted bool) {
	for _, node := range state.Sorted(c.Nodes) {
		progress, name := c.Journal.Nodes[node.UID], poolName(c, node)
		if progress == nil || progress.Pool == name {
			continue
		}
		progress.Pool = name
		entry := About(journal.PoolMove, c.Find(state.Existing(node)))
		if !deleted {
			entry.By = string(state.WriterOf(pool, "f:spec", "f:nodeSelector"))
		}
		c.Journal.Add(entry)
	}
}

func followMachineConfig(c *state.Cluster, before, now *mcfgv1.MachineConfig, event Event) bool {
	if !c.Journal.Open || (before != nil && !event.Deleted && before.Generation == now.Generation) {
		return false
	}
	entry := journal.Entry{
		What: journal.ConfigEdit, At: c.Clock(), Value: now.Name, Deleted: event.Deleted,
		Generated: metav1.HasAnnotation(now.ObjectMeta, generatedAnnotation),
		Situation: journal.Situation{Mark: now.Labels[state.MarkLabel]},
	}
	sameVersion := before == nil || before.Annotations[generatedAnnotation] == now.Annotations[generatedAnnotation]
	entry.FromSettings = entry.Generated && sameVersion && strings.Contains(now.Name, "-generated-")
	// The state has kept only the managers of the spec.
	var latest time.Time
	for _, managed := range now.ManagedFields {
		if at := facts.TimeOf(managed.Time); !event.Deleted && !at.Before(latest) {
			latest, entry.By = at, managed.Manager
		}
	}
	for _, pool := range state.Sorted(c.Pools) {
		if state.Selects(pool.Spec.MachineConfigSelector, now.Labels) {
			entry.Pools = append(entry.Pools, pool.Name)
		}
	}
	c.Journal.Add(entry)
	return false
}

package monitor

import (
	"cmp"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// upgrade is what is known of the cluster's version.
type upgrade struct {
	first, latest recording.Version
	// sawUpgrade is true once the version has been on its way somewhere.
	sawUpgrade bool
	// upgrading is true from then until the pools have settled.
	upgrading bool
}

func (m *Monitor) versionChanged(now recording.Version) {
	if m.first == (recording.Version{}) {
		m.first = now
	}
	moved := now.Desired != m.first.Desired || now.Image != m.first.Image
	m.sawUpgrade = m.sawUpgrade || moved || !now.Completed
	if m.sawUpgrade && (now.Desired != m.latest.Desired || now.Image != m.latest.Image) {
		m.upgrading = true
		// The version is polled, so an outage of the API can keep the news back until the pools have long been rendered.
		began := cmp.Or(m.blindSince, m.now)
		if unseen := m.lastUnseen(); m.now.Sub(unseen.To) < actor.Lag {
			began = unseen.From
		}
		m.cluster.Journal.Add(journal.Entry{What: journal.UpgradeBegin, At: began, Value: now.Desired})
	}
	switch {
	case !now.Completed:
		m.observe(updates, "the cluster is upgrading to %s", now.Desired)
	case m.sawUpgrade:
		m.observe(updates, "the cluster's version has reached %s", now.Desired)
	}
	m.latest = now
}

// noteUpgradeEnd keeps a later rollout from being counted against the upgrade.
func (m *Monitor) noteUpgradeEnd() {
	if m.upgrading && m.NotUpgraded() == "" {
		m.upgrading = false
		m.cluster.Journal.Add(journal.Entry{What: journal.UpgradeEnd, At: m.now})
	}
}

// NotUpgraded says why an upgrade has not been seen to its end, or returns "".
func (m *Monitor) NotUpgraded() string {
	switch {
	case !m.blindSince.IsZero():
		return "the API is out of sight"
	case !m.sawUpgrade:
		return "no upgrade has begun"
	case !m.latest.Completed:
		return "the cluster has not reached version " + m.latest.Desired
	}
	for _, pool := range state.Sorted(m.cluster.Pools) {
		behind := pool.Status.ObservedGeneration < pool.Generation || state.PoolTarget(pool) != pool.Status.Configuration.Name
		if !pool.Spec.Paused && (behind || !check.WholePool(m.cluster, pool).Met()) {
			return "pool " + pool.Name + " has not settled"
		}
	}
	for _, d := range m.disruptions {
		if d.test == updates && !d.stuck {
			return "a node is still updating"
		}
	}
	return ""
}

package monitor

import (
	"github.com/nodelife/nodelife/framework/internal/judge"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/state"
)

// upgrade is what is known of the cluster's version.
type upgrade struct {
	first, latest recording.Version
	// sawUpgrade is true once the version has been on its way somewhere.
	sawUpgrade bool
}

func (m *Monitor) versionChanged(now recording.Version) {
	if m.first == (recording.Version{}) {
		m.first = now
	}
	moved := now.Desired != m.first.Desired || now.Image != m.first.Image
	switch m.sawUpgrade = m.sawUpgrade || moved || !now.Completed; {
	case !now.Completed:
		m.observe(updates, "the cluster is upgrading to %s", now.Desired)
	case m.sawUpgrade:
		m.observe(updates, "the cluster's version has reached %s", now.Desired)
	}
	m.latest = now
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
		if !pool.Spec.Paused && (behind || !judge.Pool(m.cluster, pool).Met()) {
			return "pool " + pool.Name + " has not settled"
		}
	}
	for _, c := range m.changes {
		if c.test == updates && !c.stuck {
			return "a node is still updating"
		}
	}
	return ""
}

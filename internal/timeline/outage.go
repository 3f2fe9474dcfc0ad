package timeline

import (
	"time"

	"github.com/nodelife/nodelife/internal/state"
)

const (
	// heartbeat is how often a kubelet renews its lease. A shorter outage puts no node at risk.
	heartbeat = 10 * time.Second
	// aftermath is how long the cluster's own controllers may stay blind once the API is back:
	// an informer waits up to a minute to watch again, and as long again to list.
	aftermath = 2 * time.Minute
)

// SetWatching notes whether a kind's watch is open. While any is not, the state may be stale.
func (t *Timeline) SetWatching(kind string, open bool) {
	t.Update(func(*state.Cluster) {
		wasBlind := len(t.blind) > 0
		if open {
			delete(t.blind, kind)
		} else {
			t.blind[kind] = true
		}
		if isBlind := len(t.blind) > 0; isBlind && !wasBlind {
			t.blindSince = time.Now()
		} else if wasBlind && !isBlind {
			lasted := time.Since(t.blindSince)
			t.blindTotal, t.quietSince = t.blindTotal+lasted, time.Now()
			if lasted >= heartbeat {
				t.shakenUntil = time.Now().Add(aftermath)
			}
		}
	})
}

// Outage returns how long the API has been out of sight in all, and whether it is now.
func (t *Timeline) Outage() (total time.Duration, now bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.blind) > 0 {
		return t.blindTotal + time.Since(t.blindSince), true
	}
	return t.blindTotal, false
}

// nearOutage reports whether a node's heartbeats may have been lost with the API. It must be called within Update.
func (t *Timeline) nearOutage() bool {
	return (len(t.blind) > 0 && time.Since(t.blindSince) >= heartbeat) || time.Now().Before(t.shakenUntil)
}

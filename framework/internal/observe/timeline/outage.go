package timeline

import (
	"time"

	"github.com/nodelife/nodelife/framework/state"
)

const (
	// heartbeat is how often a kubelet renews its lease. A shorter outage puts no node at risk.
	heartbeat = 10 * time.Second
	// aftermath is how long the cluster's own controllers may stay cut off once the API is back:
	// an informer waits up to a minute to watch again, and as long again to list.
	aftermath = 2 * time.Minute
)

// Aftermath returns how long the cluster's controllers may take to find the API again, after an outage of that length.
func Aftermath(outage time.Duration) time.Duration {
	if outage < heartbeat {
		return 0
	}
	return aftermath
}

// Recovering returns what is left of the last outage's [Aftermath].
func (t *Timeline) Recovering() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return max(0, time.Until(t.recoveredAt))
}

// SetWatching notes whether a kind's watch is open. While any is not, the state may be stale.
func (t *Timeline) SetWatching(kind string, open bool) {
	t.Update(func(*state.Cluster) {
		wasCutOff := len(t.unwatched) > 0
		if open {
			delete(t.unwatched, kind)
		} else {
			t.unwatched[kind] = true
		}
		if isCutOff := len(t.unwatched) > 0; isCutOff && !wasCutOff {
			t.cutOffSince = time.Now()
		} else if wasCutOff && !isCutOff {
			lasted := time.Since(t.cutOffSince)
			t.cutOffTotal += lasted
			t.quietSince = time.Now()
			if recovery := Aftermath(lasted); recovery > 0 {
				t.recoveredAt = time.Now().Add(recovery)
			}
		}
	})
}

// Outage returns how long the API has been unreachable in all, and whether it is now.
func (t *Timeline) Outage() (total time.Duration, now bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.unwatched) > 0 {
		return t.cutOffTotal + time.Since(t.cutOffSince), true
	}
	return t.cutOffTotal, false
}

// nearOutage reports whether a node's heartbeats may have been lost with the API. It must be called within Update.
func (t *Timeline) nearOutage() bool {
	return (len(t.unwatched) > 0 && time.Since(t.cutOffSince) >= heartbeat) || time.Now().Before(t.recoveredAt)
}

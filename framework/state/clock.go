package state

import (
	"time"
)

// Clock returns the time of a snapshot, or the API server's time now for a state that is kept current.
func (c *Cluster) Clock() time.Time {
	if c.Taken.IsZero() {
		return c.ServerTime()
	}
	return c.Taken
}

// Age returns how long before the snapshot something happened, or 0 for a state that is kept current.
func (c *Cluster) Age(of time.Time) time.Duration {
	if c == nil || c.Taken.IsZero() {
		return 0
	}
	return max(0, c.Taken.Sub(of))
}

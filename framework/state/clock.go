package state

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// Latest returns the latest of some times.
func Latest(times ...time.Time) (latest time.Time) {
	for _, t := range times {
		if t.After(latest) {
			latest = t
		}
	}
	return latest
}

// TimeOf returns an optional timestamp's time, which is zero if there is none.
func TimeOf(t *metav1.Time) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.Time
}

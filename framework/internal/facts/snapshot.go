package facts

import (
	"time"

	"github.com/nodelife/nodelife/framework/state"
)

// These take the nil cluster of a host that is no longer being judged.

// Gap returns what is wrong with the record of a kind.
func Gap(c *state.Cluster, kind state.Kind) state.Gap {
	if c == nil {
		return state.Complete
	}
	return c.Gaps[kind]
}

// Lacks reports whether objects of a kind may exist that the cluster does not hold.
func Lacks(c *state.Cluster, kind state.Kind) bool { return Gap(c, kind) != state.Complete }

// Age returns how long before the snapshot something happened, or 0 for a state that is kept current.
func Age(c *state.Cluster, of time.Time) time.Duration {
	if c == nil {
		return 0
	}
	return c.Age(of)
}

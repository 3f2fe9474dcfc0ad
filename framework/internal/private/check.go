package private

import (
	"time"

	"github.com/nodelife/nodelife/framework/stage"
)

// Check is the rest of a check.Check.
type Check struct {
	Origin Origin
	// NeedsProbe is true for a built-in stage that the API's watched objects alone cannot decide.
	NeedsProbe bool
}

// Origin says whether a check is a built-in stage as it is, so that a recording of it can be judged again.
type Origin string

// The origins.
const (
	// Own is any check but the other two.
	Own Origin = ""
	// Strict is a built-in stage as it is defined, and Tolerant one that allows for other people's acts.
	Strict   Origin = "strict"
	Tolerant Origin = "tolerant"
)

// Verdict is the rest of a check.Verdict. Most of it is for judging a snapshot, where nobody watched the time pass.
type Verdict struct {
	// Since is when the objects say that the stage came to stand so, or zero if they do not.
	Since time.Time
	// Spans are the stages whose time the work takes as well, as a config update takes a boot.
	Spans []stage.Stage
	// Queued is true when the node only awaits its turn, so that any delay is its pool's.
	Queued bool
}

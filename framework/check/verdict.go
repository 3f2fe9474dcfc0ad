package check

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Status is how a stage stands.
type Status int

const (
	// Waiting is unmet, and may yet come right.
	Waiting Status = iota
	// Holds is met.
	Holds
	// NotApplicable counts as met: the host has no such stage.
	NotApplicable
	// Unknown is not met and not a fault: what would decide it could not be seen.
	Unknown
	// Blocked cannot succeed as things stand.
	Blocked
	// Terminal cannot succeed at all.
	Terminal
)

// Verdict is a stage's judgement of one host.
type Verdict struct {
	Status Status
	// Code names the fault in lower-case words joined by hyphens. It stays the same when Cause is reworded, and CI groups
	// failures by it. Every built-in verdict that is unmet has one. A verdict without one is grouped by its Cause.
	Code string
	// Cause says what is wrong, without names or times.
	Cause string
	// Details hold the names and values behind it.
	Details []string
	// Inconclusive is true when the cause lies outside the product, such as a cloud's quota.
	Inconclusive bool
	// Patient is true when time in this state is not charged to the stage's timeout, as something else bounds it.
	Patient bool

	// The rest is mostly for judging a snapshot, where nobody watched the time pass.

	// Since is when the objects say that the stage came to stand so, or zero if they do not.
	Since time.Time
	// Spans are the stages whose time the work takes as well, as a config update takes a boot.
	Spans []stage.Stage
	// Queued is true when the node only awaits its turn, so that any delay is its pool's.
	Queued bool
}

func (v Verdict) since(times ...time.Time) Verdict {
	v.Since = facts.Latest(times...)
	return v
}

func (v Verdict) spanning(stages ...stage.Stage) Verdict {
	v.Spans = stages
	return v
}

// Met reports whether nothing is left to wait for.
func (v Verdict) Met() bool { return v.Status == Holds || v.Status == NotApplicable }

var (
	holds         = Verdict{Status: Holds}
	notApplicable = Verdict{Status: NotApplicable}
)

func list(values []string) string {
	if len(values) == 0 {
		return "nothing"
	}
	return strings.Join(values, ", ")
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf("%s: %s", label, value)
}

// Met is the verdict of a stage that holds.
func Met() Verdict { return holds }

// Unmet is the verdict of a stage that does not hold. The cause must hold no names or times. Empty details are dropped.
// It has no code: see [Fault.Unmet].
func Unmet(status Status, cause string, details ...string) Verdict {
	details = slices.DeleteFunc(slices.Clone(details), func(detail string) bool { return detail == "" })
	return Verdict{Status: status, Cause: cause, Details: details}
}

// CouldNotTest is [Unmet] for a cause that lies outside the product. A wait that ends on it is no regression.
func CouldNotTest(status Status, cause string, details ...string) Verdict {
	v := Unmet(status, cause, details...)
	v.Inconclusive = true
	return v
}

// unread is the verdict where only objects that were not read could decide.
func unread(kind state.Kind) Verdict {
	return NewFault("objects-not-read", fmt.Sprintf("the %s were not all read", kind)).Unmet(Unknown)
}

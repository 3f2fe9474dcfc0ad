// Package judge holds the stages. Each is a pure function of recorded state, so the same
// code judges a live wait and a dump. Events and logs are never looked at.
package judge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/state"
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
	// Hopeless cannot succeed as things stand.
	Hopeless
	// Terminal cannot succeed at all.
	Terminal
)

// Verdict is a stage's judgement of one host.
type Verdict struct {
	Status Status
	// Cause says what is wrong without names or times, so that CI can group failures.
	Cause string
	// Details hold the names and values behind it.
	Details []string
	// Excused is true when the cause lies outside the product, such as a cloud's quota.
	Excused bool
	// Patient is true when time in this state is not charged to the stage's budget, as something else bounds it.
	Patient bool

	// The rest is for judging a snapshot, where nobody watched the time pass.

	// Since is when the objects say that the stage came to stand so, or zero if they do not.
	Since time.Time
	// Spans are the stages whose time the work takes as well, as a config update takes a boot.
	Spans []stage.Stage
	// Queued is true when the node only awaits its turn, so that any delay is its pool's.
	Queued bool
}

func (v Verdict) since(times ...time.Time) Verdict {
	v.Since = state.Latest(times...)
	return v
}

func (v Verdict) spanning(stages ...stage.Stage) Verdict {
	v.Spans = stages
	return v
}

// unread is the verdict where only objects that were not read could decide.
func unread(kind state.Kind) Verdict {
	return verdict(Unknown, fmt.Sprintf("the %s were not all read", kind))
}

// Met reports whether nothing is left to wait for.
func (v Verdict) Met() bool { return v.Status == Holds || v.Status == NotApplicable }

// Check judges one stage.
type Check struct {
	Stage stage.Stage
	Judge func(state.Host) Verdict
}

var stages = map[stage.Stage]func(state.Host) Verdict{
	stage.Instance:       instance,
	stage.Boot:           boot,
	stage.ClientCSR:      clientCSR,
	stage.Registered:     registered,
	stage.CloudProvider:  cloudProvider,
	stage.MachineLink:    machineLink,
	stage.Ready:          onNode(ready),
	stage.ServingCSR:     onNode(servingCSR),
	stage.MachineConfig:  onNode(machineConfig),
	stage.KubeletService: onNode(kubeletService),
	stage.Workload:       onNode(workload),
	stage.ServiceNetwork: onNode(serviceNetwork),
	stage.Identity:       onNode(identity),
	stage.Drain:          drain,
	stage.Removed:        removed,
}

// Of returns the checks of known stages, in the stages' own order.
func Of(wanted ...stage.Stage) []Check {
	var checks []Check
	for _, s := range slices.Compact(slices.SortedFunc(slices.Values(wanted), stage.Compare)) {
		checks = append(checks, Check{s, stages[s]})
	}
	return checks
}

// Stage judges one stage of one host.
func Stage(s stage.Stage, host state.Host) Verdict { return stages[s](host) }

// onNode guards a stage that has nothing to look at without a Node.
func onNode(judge func(state.Host) Verdict) func(state.Host) Verdict {
	return func(host state.Host) Verdict {
		switch {
		case host.Node != nil:
			return judge(host)
		case host.Lost != nil:
			return verdict(Hopeless, "its Node was deleted")
		case host.Cluster.Lacks(state.Nodes):
			return unread(state.Nodes)
		}
		return verdict(Waiting, "it has no Node")
	}
}

// onObserved guards a stage that rests on a probe alone.
func onObserved[T any](seen *state.Observed[T], judge func(T) Verdict) Verdict {
	switch {
	case seen == nil:
		return verdict(Unknown, "it takes a probe on the node, and none was run")
	case seen.Futile:
		return Verdict{Status: Hopeless, Cause: "the probe pod never ran", Details: []string{seen.Blind}, Excused: true}
	case seen.Blind != "":
		return verdict(Unknown, "the probe gave no result", seen.Blind)
	}
	return judge(seen.Value)
}

var (
	holds         = Verdict{Status: Holds}
	notApplicable = Verdict{Status: NotApplicable}
)

func verdict(status Status, cause string, details ...string) Verdict {
	return Verdict{Status: status, Cause: cause, Details: slices.DeleteFunc(slices.Clone(details), func(d string) bool { return d == "" })}
}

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

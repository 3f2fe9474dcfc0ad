package scenario

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// Impact is what a scenario does to a cluster's nodes.
type Impact string

// All but Harmless take the user's consent.
const (
	Harmless     Impact = "harmless"
	AddsNode     Impact = "adds-node"
	DisruptsNode Impact = "disrupts-node"
)

// Resource is something that all the scenarios of a run have in common.
// The runner only tells [Nothing] from the rest. Any other value is the reason that nodelife plan gives.
type Resource string

// A scenario that needs one of these alone runs when no other does, whatever --parallel says.
const (
	// WholeCluster is for a scenario that judges every node or operator.
	WholeCluster Resource = "the whole cluster"
	// WorkerPool is for one that a worker which joins or leaves would disturb. [SettledPool] implies it.
	WorkerPool Resource = "the worker pool"
	// Nothing lets it run beside others. Ginkgo runs one spec at a time, so the scenario must then use [Env.By], [Env.Fail],
	// [Env.Skip] and [Env.Defer], and assert in no other goroutine. Any run, a serial one too, names a call of Ginkgo's own.
	Nothing Resource = "nothing"
)

// Owner says where a scenario's failures are routed.
type Owner struct {
	// Sig is the special interest group, such as sig-node.
	Sig string
	// Component is a component of the OCPBUGS project in Jira.
	Component string
}

// The owners of the parts of a node's life.
var (
	MachineConfigOperator = Owner{"sig-mco", "Machine Config Operator"}
	CloudCompute          = Owner{"sig-cluster-lifecycle", "Cloud Compute / Unknown"}
	BareMetal             = Owner{"sig-cluster-lifecycle", "Bare Metal Hardware Provisioning"}
	Networking            = Owner{"sig-network", "Networking / ovn-kubernetes"}
	Kubelet               = Owner{"sig-node", "Node / Kubelet"}
)

// Scenario is one claim about a node's life and the steps that test it.
// ID, Claim, Owner and Impact make up its test name, so they never change.
type Scenario struct {
	// ID is the name on the command line: lower-case words joined by hyphens.
	ID string
	// Claim is what holds on a healthy cluster, as one sentence.
	Claim  string
	Owner  Owner
	Impact Impact
	// Bugs are public bugs that it catches, as Bugzilla numbers or OCPBUGS-n. Any failure at one of FailsAt resembles them.
	// A bug that is in BugSignatures need not be listed here. [Scenario.AllBugs] returns both kinds.
	Bugs []string
	// FailsAt are the stages at which those bugs, or any breach of the claim, show.
	// A failed assertion on anything but a wait is reported at the first.
	FailsAt []stage.Stage
	// BugSignatures are the bugs of which more is known: the stage, or the codes that tell each from other faults.
	// A failure that contradicts all of a bug's signatures does not reproduce that bug.
	BugSignatures map[string][]result.Signature
	// Workers says where its workers come from and what it does with them. A harmless scenario has none.
	Workers Workers
	// Alone is what it must have to itself. If it is not set, that is Nothing for a scenario
	// that needs an [OwnPool], and the WholeCluster for any other.
	Alone Resource
	// Needs are whatever else it must have.
	Needs []Need
	// Invariants are added to the suite's, which must hold of the nodes that a disruptive scenario was not given.
	Invariants []check.Invariant
	// Waives names the invariants that it is meant to break. nodelife plan prints them.
	Waives []string
	// DeletesNode is true if it deletes the Node of a worker that it borrows, which rules out one with a finalizer.
	DeletesNode bool
	// KeepsPods is true if it does nothing to its worker that ends a pod. A borrowed worker is then cordoned, and not drained.
	KeepsPods bool
	// Tags are further labels, such as [Core].
	Tags []string
	// OnRequest is true if it costs more or reaches further than a user would expect of a whole run.
	// It then runs only when it is named, or selected by its bug, by its label id:ID or by the label on-request.
	OnRequest bool
	// Takes is roughly how long it runs alone on a real cluster.
	Takes time.Duration
	// Run must call Env.Triggered, or it cannot pass.
	Run func(ctx context.Context, env *Env)
}

// Core is the tag of the scenarios that guard the regressions for which the suite was made.
const Core = "core"

// Disruptive reports whether the scenario needs the user's consent.
func (s Scenario) Disruptive() bool { return s.Impact != Harmless }

// AllBugs returns the bugs that the scenario guards against: those of Bugs as they are listed, and then the others by ID.
func (s Scenario) AllBugs() []result.Bug {
	var bugs []result.Bug
	for _, id := range s.BugIDs() {
		bugs = append(bugs, result.Bug{ID: id, FailsAt: s.StagesOf(id), Signatures: s.BugSignatures[id]})
	}
	return bugs
}

// BugIDs returns the IDs of [Scenario.AllBugs].
func (s Scenario) BugIDs() []string {
	ids := slices.Clone(s.Bugs)
	for _, id := range slices.Sorted(maps.Keys(s.BugSignatures)) {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// StagesOf returns the stages at which a bug shows: those that its signatures name, or else all of FailsAt.
func (s Scenario) StagesOf(bug string) []stage.Stage {
	var named []stage.Stage
	for _, signature := range s.BugSignatures[bug] {
		if signature.Stage == "" {
			return s.FailsAt
		}
		if !slices.Contains(named, signature.Stage) {
			named = append(named, signature.Stage)
		}
	}
	if len(named) == 0 {
		return s.FailsAt
	}
	return named
}

// AtRest reports whether no worker may join while the scenario runs. One that is joining counts
// against its pool's maxUnavailable, and would be judged by a scenario that looks at the whole cluster.
func (s Scenario) AtRest() bool { return !s.Disruptive() || s.lists(SettledPool) }

// HasOwnPool reports whether the scenario gives its workers a MachineConfigPool of their own.
// The run then judges the machine-config operator and the worker pool for it, when that pool has gone.
func (s Scenario) HasOwnPool() bool { return s.lists(OwnPool()) }

// NeedsAlone returns Alone, or its default.
func (s Scenario) NeedsAlone() Resource {
	switch {
	case s.Alone != "":
		return s.Alone
	case s.HasOwnPool():
		return Nothing
	}
	return WholeCluster
}

func (s Scenario) lists(need Need) bool {
	return slices.ContainsFunc(s.Needs, func(listed Need) bool { return listed.Name == need.Name })
}

// TestName is the name under which CI keeps the scenario's history.
func (s Scenario) TestName() string {
	name := fmt.Sprintf("[%s][Jira:%q] nodelife %s: %s [Serial]", s.Owner.Sig, s.Owner.Component, s.ID, s.Claim)
	if s.Disruptive() {
		name += "[Disruptive][Slow]"
	}
	return name
}

// AllNeeds returns the needs that follow from the scenario's Workers and its pool, and then its own.
func (s Scenario) AllNeeds() []Need {
	implied := s.Workers.needs()
	if s.HasOwnPool() {
		implied = append(implied, healthyOperator)
	}
	return slices.Concat(slices.DeleteFunc(implied, s.lists), s.Needs)
}

// Platforms returns the built-in adapters on whose platforms it can apply, or nil for any.
// That is for lists and labels. A run admits a platform by what its adapter can do: see [Need].
func (s Scenario) Platforms() (platforms []string) {
	for _, need := range s.AllNeeds() {
		if platforms == nil {
			platforms = slices.Clone(need.Platforms)
		} else if need.Platforms != nil {
			platforms = slices.DeleteFunc(platforms, func(name string) bool { return !slices.Contains(need.Platforms, name) })
		}
	}
	return platforms
}

// Labels are what --label-filter selects by.
func (s Scenario) Labels() []string {
	labels := []string{"id:" + s.ID, string(s.Impact)}
	if s.Disruptive() {
		labels = append(labels, "disruptive")
	}
	for _, bug := range s.BugIDs() {
		labels = append(labels, "bug:"+bug)
	}
	for _, need := range s.AllNeeds() {
		labels = append(labels, "needs:"+need.Name)
	}
	for _, platform := range s.Platforms() {
		labels = append(labels, "platform:"+platform)
	}
	labels = append(labels, s.Tags...)
	if s.OnRequest {
		labels = append(labels, "on-request")
	}
	return slices.Compact(labels)
}

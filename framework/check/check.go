// Package check judges the stages of a node's life.
//
// A [Check] is a pure function from what is known of a host to a [Verdict]. A wait calls its checks
// whenever the cluster changes. It ends when all of them hold, or when one is [Terminal], has been
// [Blocked] for a fifth of its stage's timeout, or has been the first unmet one for all of it.
//
// [Of] returns the built-in checks. [Polled] makes one that brings its own probe, and a [Definition] adds a stage.
package check

import (
	"slices"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Check judges one stage of a host. To adapt a built-in check, make a new one around it.
type Check struct {
	// Stage is where a failure is reported, and whose timeout applies.
	Stage stage.Stage
	// Judge must be quick, make no call and change nothing.
	Judge func(state.Host) Verdict
	// Probes run for as long as the wait does. Judge reads their findings in the host's Seen.
	Probes []Probe
	// Origin is set by [Of] and [Strictly]. A copy that is given another Judge must have it cleared,
	// or nodelife replay would judge the built-in stage in its place.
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
	// Strict is a built-in stage as it is defined.
	Strict Origin = "strict"
	// Tolerant is a built-in stage that allows for other people's acts.
	Tolerant Origin = "tolerant"
)

// Of returns the checks of built-in stages, in the stages' own order. Each allows for other people's acts: see [AmongNeighbours].
func Of(stages ...stage.Stage) []Check {
	var checks []Check
	for _, s := range slices.Compact(slices.SortedFunc(slices.Values(stages), stage.Compare)) {
		strict := DefinitionOf(s).Check
		tolerant := AmongNeighbours(strict)
		if strict.Origin == Strict {
			tolerant.Origin = Tolerant
		}
		checks = append(checks, tolerant)
	}
	return checks
}

// Strictly is [Of] without the allowance for other people's acts.
func Strictly(stages ...stage.Stage) []Check {
	checks := Of(stages...)
	for i, tolerant := range checks {
		checks[i] = DefinitionOf(tolerant.Stage).Check
	}
	return checks
}

// Judge judges one built-in stage of a host, strictly.
func Judge(s stage.Stage, host state.Host) Verdict { return DefinitionOf(s).Judge(host) }

// JoinedStages returns the stages of a full member of the cluster that can be judged from the API's objects alone.
func JoinedStages() []stage.Stage {
	return []stage.Stage{
		stage.Instance, stage.Boot, stage.ClientCSR, stage.Registered, stage.CloudProvider,
		stage.MachineLink, stage.Ready, stage.ServingCSR, stage.MachineConfig,
	}
}

// HealthyStages returns every stage of a working member of the cluster.
func HealthyStages() []stage.Stage {
	return append(JoinedStages(), stage.KubeletService, stage.Workload, stage.ServiceNetwork, stage.DNS, stage.Identity)
}

// Healthy returns the checks of all the [HealthyStages]: the host has both certificates and its pool's
// machine config, is Ready, runs a pod, reaches the service network and cluster DNS, and is still the same node.
func Healthy() []Check { return Of(HealthyStages()...) }

// PoolSettled holds once the node's pool is Updated with the node in it, and the machine-config operator is healthy.
func PoolSettled() Check {
	return AmongNeighbours(Check{Stage: stage.MachineConfig, Judge: poolAndOperator})
}

// OnNode calls judge only while the host has a Node, and otherwise says why it has none.
func OnNode(judge func(state.Host) Verdict) func(state.Host) Verdict {
	return func(host state.Host) Verdict {
		switch {
		case host.Node != nil:
			return judge(host)
		case host.DeletedNode != nil:
			return NewFault("node-deleted", "its Node was deleted").Unmet(Blocked)
		case host.Cluster.Lacks(state.Nodes):
			return unread(state.Nodes)
		}
		return noNode.Unmet(Waiting)
	}
}

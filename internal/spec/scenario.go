// Package spec is what a scenario is written with: a value that says what it needs, and an Env to act through.
package spec

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/stock"
)

// Healthy is every stage of a working member of the cluster.
var Healthy = append(node.Joined(), stage.KubeletService, stage.Workload, stage.ServiceNetwork, stage.Identity)

// Initialised is the stages up to the point where a Node has its addresses.
var Initialised = []stage.Stage{stage.Instance, stage.Boot, stage.ClientCSR, stage.Registered, stage.CloudProvider}

// Impact is what a scenario does to a cluster's nodes.
type Impact string

// All but Harmless take the user's consent.
const (
	Harmless     Impact = "harmless"
	AddsNode     Impact = "adds-node"
	DisruptsNode Impact = "disrupts-node"
)

// Owner says where a scenario's failures are routed.
type Owner struct {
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
	ID     string
	Claim  string
	Owner  Owner
	Impact Impact
	// Bugs are the public bugs that it catches, as Bugzilla numbers or OCPBUGS-n.
	Bugs []string
	// FailsAt are the stages at which those bugs, or any breach of the claim, show.
	FailsAt []stage.Stage
	// BugShowsAt narrows FailsAt for a bug that shows at only one of them.
	BugShowsAt map[string]stage.Stage
	Needs      []Need
	// Workers is what it does with workers beyond the cluster's own, where a MachineSet makes them.
	Workers stock.Demand
	// DeletesNode is true if it deletes the Node of a worker that it borrows, which rules out one with a finalizer.
	DeletesNode bool
	// Takes is roughly how long it runs alone on a real cluster.
	Takes time.Duration
	// Run must call Env.Triggered, or it cannot pass.
	Run func(ctx context.Context, env *Env)
}

// Disruptive reports whether the scenario needs the user's consent.
func (s Scenario) Disruptive() bool { return s.Impact != Harmless }

// StagesOf returns the stages at which one of the scenario's bugs shows.
func (s Scenario) StagesOf(bug string) []stage.Stage {
	if only, ok := s.BugShowsAt[bug]; ok {
		return []stage.Stage{only}
	}
	return s.FailsAt
}

// AtRest reports whether no worker may join while the scenario runs. One that is joining counts
// against its pool's maxUnavailable, and would be judged by a scenario that looks at the whole cluster.
func (s Scenario) AtRest() bool { return !s.Disruptive() || s.needs(MachineConfig) }

func (s Scenario) needs(need Need) bool {
	return slices.ContainsFunc(s.Needs, func(has Need) bool { return has.Name == need.Name })
}

// TestName is the name under which CI keeps the scenario's history.
func (s Scenario) TestName() string {
	name := fmt.Sprintf("[%s][Jira:%q] nodelife %s: %s [Serial]", s.Owner.Sig, s.Owner.Component, s.ID, s.Claim)
	if s.Disruptive() {
		name += "[Disruptive][Slow]"
	}
	return name
}

// Platforms returns the adapters on whose platforms alone it can apply, or nil for any.
func (s Scenario) Platforms() []string {
	for _, need := range s.Needs {
		if need.platforms != nil {
			return need.platforms
		}
	}
	return nil
}

// Labels are what --label-filter selects by.
func (s Scenario) Labels() []string {
	labels := []string{"id:" + s.ID, string(s.Impact)}
	if s.Disruptive() {
		labels = append(labels, "disruptive")
	}
	for _, bug := range s.Bugs {
		labels = append(labels, "bug:"+bug)
	}
	for _, need := range s.Needs {
		labels = append(labels, "needs:"+need.Name)
	}
	for _, platform := range s.Platforms() {
		labels = append(labels, "platform:"+platform)
	}
	return slices.Compact(labels)
}

// Package catalogue holds what a binary brings to the framework, checks its declarations, and selects among its scenarios.
package catalogue

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

var sources = []scenario.Source{
	scenario.NewMachine, scenario.DisposableMachine, scenario.DisposableHost, scenario.SpareWorker,
	scenario.HostByHand, scenario.VirtualMachine, scenario.SpareHost,
}

// Suite is what a binary brings to the framework.
type Suite struct {
	Scenarios []scenario.Scenario
	Adapters  change.Adapters
	// Stages and Invariants are added to the built-in ones.
	Stages     []check.Definition
	Invariants []check.Invariant
}

// InvariantsOf returns the invariants that a scenario has not waived.
func (s Suite) InvariantsOf(each scenario.Scenario) []check.Invariant {
	return slices.DeleteFunc(s.allInvariants(each), func(invariant check.Invariant) bool {
		return slices.Contains(each.Waives, invariant.Name)
	})
}

func (s Suite) allInvariants(each scenario.Scenario) []check.Invariant {
	return slices.Concat(check.Invariants(), s.Invariants, each.Invariants)
}

// plainName is safe as a file's name, a label, a flag's value and a shell word.
var plainName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

const plainNameRule = "must be lower-case words joined by hyphens"

// Validate returns every mistake in the suite's declarations.
func (s Suite) Validate() error {
	stages := stage.All()
	var all []string
	for _, added := range s.Stages {
		for _, mistake := range mistakesOfStage(added, stages) {
			all = append(all, fmt.Sprintf("stage %q: %s", added.Stage, mistake))
		}
		stages = append(stages, added.Stage)
	}
	for i, each := range s.Scenarios {
		found := slices.Concat(mistakesOfScenario(each, stages), mistakesOfWorkers(each),
			mistakesOfInvariants(s.allInvariants(each), each.Waives, stages))
		if slices.ContainsFunc(s.Scenarios[:i], func(earlier scenario.Scenario) bool { return earlier.ID == each.ID }) {
			found = append(found, "another scenario has that ID")
		}
		for _, mistake := range found {
			all = append(all, fmt.Sprintf("scenario %q: %s", each.ID, mistake))
		}
	}
	if len(all) > 0 {
		return fmt.Errorf("the suite is declared wrongly\n\n  %s", strings.Join(all, "\n  "))
	}
	return nil
}

// mistakes collects what is wrong with one declaration.
type mistakes []string

func (m *mistakes) unless(holds bool, format string, args ...any) {
	if !holds {
		*m = append(*m, fmt.Sprintf(format, args...))
	}
}

func mistakesOfStage(added check.Definition, earlier []stage.Stage) (found mistakes) {
	found.unless(plainName.MatchString(string(added.Stage)), "its name "+plainNameRule)
	found.unless(!slices.Contains(earlier, added.Stage), "another stage has that name")
	found.unless(added.Judge != nil, "it has no Judge")
	found.unless(added.Timeout > 0, "it has no Timeout")
	found.unless(added.After == "" || slices.Contains(earlier, added.After), "After names the unknown stage %q", added.After)
	return found
}

func mistakesOfScenario(each scenario.Scenario, stages []stage.Stage) (found mistakes) {
	impacts := []scenario.Impact{scenario.Harmless, scenario.AddsNode, scenario.DisruptsNode}
	found.unless(plainName.MatchString(each.ID), "its ID "+plainNameRule)
	found.unless(each.Claim != "", "it has no Claim")
	found.unless(each.Owner.Sig != "" && each.Owner.Component != "", "it has no Owner")
	found.unless(slices.Contains(impacts, each.Impact), "its Impact must be one of %v", impacts)
	found.unless(each.Run != nil, "it has no Run")
	found.unless(len(each.FailsAt) > 0, "FailsAt names no stage")
	for _, at := range each.FailsAt {
		found.unless(slices.Contains(stages, at), "FailsAt names the unknown stage %q", at)
	}
	for _, bug := range each.AllBugs() {
		for _, at := range bug.FailsAt {
			found.unless(slices.Contains(each.FailsAt, at), "bug %s shows at %s, which FailsAt lacks", bug.ID, at)
		}
	}
	for _, tag := range each.Tags {
		found.unless(plainName.MatchString(tag), "tag %q "+plainNameRule, tag)
	}
	for _, need := range each.Needs {
		found.unless(plainName.MatchString(need.Name), "the name of need %q "+plainNameRule, need.Name)
	}
	return found
}

func mistakesOfWorkers(each scenario.Scenario) (found mistakes) {
	w := each.Workers
	if w == (scenario.Workers{}) {
		return nil
	}
	found.unless(each.Disruptive(), "it has Workers, so its Impact cannot be harmless")
	found.unless(slices.Contains(sources, w.From), "Workers.From must be one of %v", sources)
	found.unless(w.AtOnce > 0, "Workers.AtOnce must be at least 1")
	found.unless(w.UpTo == 0 || (w.UpTo > w.AtOnce && w.Takes == 0),
		"Workers.UpTo must be above AtOnce, and is for workers that the scenario adds itself")
	found.unless(w.Leaves <= w.AtOnce, "it cannot leave more workers than it has at once")
	found.unless(w.From != scenario.SpareWorker || w == scenario.SharesOne(scenario.SpareWorker),
		"a spare worker may be one of the cluster's own, so the scenario must declare SharesOne")
	return found
}

func mistakesOfInvariants(invariants []check.Invariant, waived []string, stages []stage.Stage) (found mistakes) {
	var names []string
	for i, invariant := range invariants {
		found.unless(plainName.MatchString(invariant.Name), "the name of invariant %q "+plainNameRule, invariant.Name)
		found.unless(!slices.Contains(names, invariant.Name), "two invariants are named %q", invariant.Name)
		found.unless(invariant.Judge != nil || i < len(check.Invariants()), "invariant %q has no Judge", invariant.Name)
		found.unless(slices.Contains(stages, invariant.Stage), "invariant %q has the unknown stage %q", invariant.Name, invariant.Stage)
		names = append(names, invariant.Name)
	}
	for _, name := range waived {
		found.unless(slices.Contains(names, name), "it waives %q, and the invariants are %s", name, strings.Join(names, ", "))
	}
	return found
}

package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/evidence"
	"github.com/nodelife/nodelife/internal/progress"
	"github.com/nodelife/nodelife/internal/result"
	"github.com/nodelife/nodelife/internal/spec"
	"github.com/nodelife/nodelife/internal/wait"
)

// outcomeOf blames the product only for a stage that it did not reach, or a failed assertion.
// An error of the API, the provider or the scenario's own setup means that it was not tested.
func outcomeOf(err error) result.Outcome {
	failure, stuck := errors.AsType[*wait.Failure](err)
	_, asserted := errors.AsType[spec.Assertion](err)
	_, inSetup := errors.AsType[*spec.Setup](err)
	_, interfered := errors.AsType[*spec.Interference](err)
	_, inapplicable := errors.AsType[*platform.NotApplicableError](err)
	switch {
	case err == nil:
		return result.Passed
	case inapplicable:
		return result.Skipped
	case !inSetup && !interfered && (asserted || (stuck && !failure.Inconclusive)):
		return result.Failed
	}
	return result.Inconclusive
}

// conclude completes a repeat's record from how it ended, collecting evidence if a node was stuck.
func (r *Runner) conclude(selected Selected, once result.Scenario, err error, collector *evidence.Collector) result.Scenario {
	once.Result = outcomeOf(err)
	if err != nil {
		once.Message = err.Error()
	}
	if cause := context.Cause(r.signals.Work); cause != nil && once.Result == result.Inconclusive {
		if once.Message = fmt.Sprintf("%v\n\n  %s", cause, once.Message); r.signals.Interrupted() {
			once.Result = result.Interrupted
		}
	} else if failure, ok := errors.AsType[*wait.Failure](err); ok {
		once.Stage, once.Node = failure.Stage, failure.Node
		once.Message += r.advice(selected, failure, once.Result, collector.Failure(r.signals.Work, failure))
	}
	if err := collector.Err(); err != nil {
		r.printer.Line(progress.Caution, "cannot save evidence: %v", err)
	}
	once.Message, once.Evidence = r.redactor.Clean(once.Message), collector.Files
	return once
}

// advice is the end of a failure's message: what the logs say, and what to do next.
func (r *Runner) advice(selected Selected, failure *wait.Failure, outcome result.Outcome, telling []string) string {
	var advice strings.Builder
	add := func(label, value string) { fmt.Fprintf(&advice, "\n  %-10s %s", label, value) }
	label := "evidence"
	for _, line := range telling {
		add(label, line)
		label = ""
	}
	bugs := slices.DeleteFunc(slices.Clone(selected.Bugs), func(bug string) bool { return !slices.Contains(selected.StagesOf(bug), failure.Stage) })
	if outcome == result.Failed && len(bugs) > 0 {
		add("resembles", fmt.Sprintf("bug %s (component: %s)", strings.Join(bugs, ", "), selected.Owner.Component))
	}
	add("inspect", evidence.Inspect(failure.Stage, wait.Hosts(failure)[0]))
	rerun := []string{"run", selected.ID}
	if selected.Disruptive() {
		rerun = append(rerun, "--allow-disruption")
	}
	if r.options.Node != "" {
		rerun = append(rerun, "--node", r.options.Node)
	}
	add("rerun", r.command(rerun...))
	return advice.String()
}

var tones = map[result.Outcome]progress.Tone{
	result.Passed: progress.Good, result.Failed: progress.Bad, result.Inconclusive: progress.Caution, result.Interrupted: progress.Caution,
}

// apartFrom keeps a pass from being read as covering the claims that were not checked.
func apartFrom(outcome result.Outcome, unchecked []string) string {
	if outcome != result.Passed || len(unchecked) == 0 {
		return ""
	}
	return ", apart from what was not checked"
}

func (r *Runner) announce(title string, once result.Scenario) {
	if once.Result == result.Skipped {
		r.printer.Timed(progress.Plain, "skipped: %s", once.Message)
		return
	}
	r.printer.Timed(tones[once.Result], "%s %s%s", title, once.Result, apartFrom(once.Result, once.Unchecked))
	if once.Message != "" {
		r.printer.Line(progress.Plain, "\n%s\n", once.Message)
	}
}

func (r *Runner) summarise(run *result.Run) {
	ran := slices.ContainsFunc(run.Scenarios, func(s result.Scenario) bool { return s.Runs > 0 })
	if run.Message != "" && !ran {
		r.printer.Line(progress.Caution, "could not test: %s", run.Message)
		return
	}
	r.printer.Line(progress.Plain, "")
	for _, s := range run.Scenarios {
		note, _, _ := strings.Cut(s.Message, "\n")
		if note == "" {
			note = strings.TrimPrefix(apartFrom(s.Result, s.Unchecked), ", ")
		}
		if r.options.Repeat > 1 && s.Runs > 0 {
			note = fmt.Sprintf("%d of %d passed  %s", s.Passes, s.Runs, note)
		}
		r.printer.Line(tones[s.Result], "%s", strings.TrimSpace(fmt.Sprintf("%-13s %-25s %s", s.Result, s.ID, note)))
	}
	if len(run.Unchecked) > 0 {
		r.printer.Line(progress.Caution, "unchecked:\n  %s", strings.Join(run.Unchecked, "\n  "))
	}
	if run.Message != "" {
		r.printer.Line(progress.Caution, "%s", run.Message)
	}
	if len(run.Leftovers) > 0 {
		r.printLeftovers(run.Leftovers)
	}
	verdict := string(run.Verdict) + apartFrom(run.Verdict, run.Unchecked)
	if run.Verdict == result.Inconclusive && !ran {
		verdict += ", as nothing ran"
	}
	r.printer.Line(tones[run.Verdict], "\nverdict: %s; reports are in %s", verdict, r.artifacts)
}

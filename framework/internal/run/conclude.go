package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/run/evidence"
	"github.com/nodelife/nodelife/framework/result"
)

// conclude completes a repeat's record from how it ended, collecting evidence if a node was stuck.
func (r *Runner) conclude(selected Selected, once result.Scenario, err error, collector *evidence.Collector) result.Scenario {
	once.Result = attempt.OutcomeOf(err)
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
	} else if assertion, ok := errors.AsType[*attempt.Assertion](err); ok {
		once.Stage = assertion.Stage
		once.Message += fmt.Sprintf("\n\n  %-10s %s", "rerun", r.rerun(selected))
	}
	if err := collector.Err(); err != nil {
		r.printer.Line(console.Caution, "cannot save evidence: %v", err)
	}
	once.Message, once.Evidence = r.redactor.Clean(once.Message), collector.Files
	return once
}

// advice is the end of a failure's message: what the logs say, and what to do next.
func (r *Runner) advice(selected Selected, failure *wait.Failure, outcome result.Outcome, excerpt []string) string {
	var advice strings.Builder
	add := func(label, value string) { fmt.Fprintf(&advice, "\n  %-10s %s", label, value) }
	label := "evidence"
	for _, line := range excerpt {
		add(label, line)
		label = ""
	}
	bugs := slices.DeleteFunc(slices.Clone(selected.Bugs), func(bug string) bool { return !slices.Contains(selected.StagesOf(bug), failure.Stage) })
	if outcome == result.Failed && len(bugs) > 0 {
		add("resembles", fmt.Sprintf("bug %s (component: %s)", strings.Join(bugs, ", "), selected.Owner.Component))
	}
	add("inspect", r.client.Definition(failure.Stage).Command(wait.Hosts(failure)[0]))
	add("rerun", r.rerun(selected))
	return advice.String()
}

// rerun returns the command that runs one scenario again.
func (r *Runner) rerun(selected Selected) string {
	words := []string{"run", selected.ID}
	if selected.Disruptive() {
		words = append(words, "--allow-disruption")
	}
	if r.options.Node != "" {
		words = append(words, "--node", r.options.Node)
	}
	return r.command(words...)
}

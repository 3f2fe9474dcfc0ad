package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/cause"
	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/diagnose/evidence"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/state"
)

// diagnose completes a repeat's record from how it ended, collecting evidence if a node was stuck.
func (r *Runner) diagnose(selected catalogue.Selected, once result.Scenario, err error, collector *evidence.Collector) result.Scenario {
	once.Result = attempt.OutcomeOf(err)
	if err != nil {
		once.Message = err.Error()
	}
	if ended := context.Cause(r.session.Signals.Work); ended != nil && once.Result == result.Inconclusive {
		if once.Message = fmt.Sprintf("%v\n\n  %s", ended, once.Message); r.session.Signals.Interrupted() {
			once.Result = result.Interrupted
		}
	} else if failure, ok := errors.AsType[*wait.Failure](err); ok {
		found := collector.Failure(r.session.Signals.Work, failure)
		likely := cause.Likely(failure.Stage, failure.Host(), failure.Details, found.Clues)
		once.Stage, once.Node, once.Cause = failure.Stage, failure.Node, failure.Cause
		once.LikelyCause, once.RestsOn, once.Try = likely.Cause, text.Line(r.session.Redactor.Clean(likely.RestsOn)), likely.Try
		excused := failure.Excused || (once.Result == result.Inconclusive && !failure.Inconclusive)
		failure.Record.Decide(recording.Decision{Scenario: selected.ID, Result: once.Result, Excused: excused, Clues: found.Clues})
		once.Message += r.advice(selected, once, failure.Host(), found.Excerpt)
	} else if assertion, ok := errors.AsType[*attempt.Assertion](err); ok {
		once.Stage, once.Cause = assertion.Stage, r.session.Redactor.Clean(assertion.Cause)
		if len(assertion.Hosts) > 0 {
			once.Node = assertion.Hosts[0].Name
		}
		once.Message += fmt.Sprintf("\n\n  %-10s %s", "rerun", r.session.Options.Rerun(selected.Scenario, r.bug))
	}
	if err := collector.Err(); err != nil {
		r.session.Printer.Line(console.Caution, "cannot save evidence: %v", err)
	}
	once.Message, once.Evidence = r.session.Redactor.Clean(once.Message), collector.Files
	return once
}

// advice is the end of a failure's message: what the logs say, and what to do next.
func (r *Runner) advice(selected catalogue.Selected, once result.Scenario, host state.Host, excerpt []string) string {
	var advice strings.Builder
	add := func(label, value string) { fmt.Fprintf(&advice, "\n  %-10s %s", label, value) }
	if once.LikelyCause != "" {
		advice.WriteString(wait.Explanation(once.LikelyCause, once.RestsOn, once.Try))
		excerpt = nil // The saved logs have the rest.
	}
	label := "evidence"
	for _, line := range excerpt {
		add(label, line)
		label = ""
	}
	var bugs []string
	for _, bug := range selected.AllBugs() {
		if conclusion.Compare(bug, once) == conclusion.Resembles {
			bugs = append(bugs, bug.ID)
		}
	}
	if once.Result == result.Failed && len(bugs) > 0 {
		add("resembles", fmt.Sprintf("bug %s (component: %s)", strings.Join(bugs, ", "), selected.Owner.Component))
	}
	add("inspect", r.session.Client.Definition(once.Stage).Command(host))
	add("rerun", r.session.Options.Rerun(selected.Scenario, r.bug))
	return advice.String()
}

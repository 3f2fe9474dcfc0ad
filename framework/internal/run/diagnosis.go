package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/diagnose"
	"github.com/nodelife/nodelife/framework/internal/diagnose/evidence"
	"github.com/nodelife/nodelife/framework/internal/observe/health"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// withOutcome completes a repeat's record from the error that it ended in. A failed wait and a failed assertion both get a diagnosis.
func (r *Runner) withOutcome(
	selected catalogue.Selected, record result.Scenario, err error, collector *evidence.Collector,
) result.Scenario {
	record.Result = attempt.OutcomeOf(err)
	if err != nil {
		record.Message, record.Code = err.Error(), obstacleCode(err)
	}
	runEnded := context.Cause(r.session.Signals.Work)
	failure, stuck := errors.AsType[*wait.Failure](err)
	assertion, asserted := errors.AsType[*attempt.Assertion](err)
	switch {
	case runEnded != nil && record.Result == result.Inconclusive:
		record.Message = fmt.Sprintf("%v\n\n  %s", runEnded, record.Message)
		if r.session.Signals.Interrupted() {
			record.Result = result.Interrupted
		}
	case stuck:
		found := collector.Collect(r.session.Signals.Work, failure.Stage, failure.Hosts())
		excused := failure.Excused || (record.Result == result.Inconclusive && !failure.Inconclusive)
		failure.Record.Decide(recording.Decision{Scenario: selected.ID, Result: record.Result, Excused: excused, Lines: found.Lines})
		r.explain(selected, &record, failure.Symptom(), found)
	case asserted:
		symptom, found := r.examine(assertion, collector)
		if excuse, excused := errors.AsType[*attempt.Interference](err); excused {
			symptom.Code, symptom.Cause = excuse.Act.Code, excuse.Act.Cause
		}
		record.Message += "\n" // Gomega's text has no indentation to set it apart from what follows.
		r.explain(selected, &record, symptom, found)
	}
	if err := collector.Err(); err != nil {
		r.session.Printer.Line(console.Caution, "cannot save evidence: %v", err)
	}
	record.Message, record.Evidence = r.session.Redactor.Clean(record.Message), collector.Files
	return record
}

// obstacleCode returns the code of somebody's act, or of a cluster's state, that kept a scenario from being tested, or "".
func obstacleCode(err error) string {
	if interference, ok := errors.AsType[*attempt.Interference](err); ok {
		return interference.Act.Code
	}
	if unfit, ok := errors.AsType[*health.UnfitError](err); ok {
		return unfit.Code
	}
	return ""
}

// examine saves the evidence of a failed assertion. The rules for likely causes say why a host is stuck at a stage,
// so they get lines only if the host is. An assertion can fail on a host whose logs hold complaints that have been answered.
func (r *Runner) examine(assertion *attempt.Assertion, collector *evidence.Collector) (diagnose.Symptom, diagnose.Evidence) {
	symptom := diagnose.Symptom{Stage: assertion.Stage, Code: attempt.AssertionFailed, Cause: assertion.Cause}
	if len(assertion.Hosts) == 0 {
		return symptom, diagnose.Evidence{}
	}
	symptom.Host = assertion.Hosts[0]
	symptom.Node = symptom.Host.Name
	details, stuck := r.stuckAt(assertion.Stage, symptom.Host)
	found := collector.Collect(r.session.Signals.Work, assertion.Stage, assertion.Hosts)
	if !stuck {
		for i := range found.Lines {
			found.Lines[i].Old = true
		}
		return symptom, found
	}
	symptom.Details = details
	return symptom, found
}

// stuckAt reports whether the objects alone show that a host does not meet a built-in stage, and what they say of it.
func (r *Runner) stuckAt(at stage.Stage, host state.Host) (details []string, stuck bool) {
	definition := check.DefinitionOf(at)
	if definition.NeedsProbe {
		return nil, false
	}
	var verdict check.Verdict
	r.session.Client.Timeline.Read(func(c *state.Cluster) {
		host.Cluster = c
		verdict = definition.Judge(host)
	})
	return verdict.Details, !verdict.Met() && verdict.Status != check.Unknown && !verdict.Inconclusive
}

// explain puts the diagnosis into a repeat's record, and ends its message with what the logs say and what to do next.
func (r *Runner) explain(selected catalogue.Selected, record *result.Scenario, symptom diagnose.Symptom, found diagnose.Evidence) {
	if symptom.Node != "" {
		symptom.Inspect = r.session.Client.Definition(symptom.Stage).Command(symptom.Host) // The suite may have added the stage.
	}
	symptom.Platform, symptom.TestOwner = r.session.Client.Cluster.Platform(), selected.Owner.Component
	symptom.Inconclusive = record.Result != result.Failed
	diagnosis := diagnose.New(symptom, found)
	diagnosis.Scrub(r.session.Redactor.Clean)
	diagnosis.Fill(record)
	diagnosis.Resembles = resemblance(selected, *record)
	diagnosis.Rerun = r.session.Options.RerunWith(selected.Scenario, r.bug, record.Interrupt)
	record.Rerun = r.session.Redactor.Clean(diagnosis.Rerun)
	record.Message += "\n" + diagnosis.Explanation()
}

// resemblance names those of a scenario's bugs that its failure is like, or returns "".
func resemblance(selected catalogue.Selected, record result.Scenario) string {
	var bugs []string
	for _, bug := range selected.AllBugs() {
		if conclusion.Compare(bug, record) == conclusion.Resembles {
			bugs = append(bugs, bug.ID)
		}
	}
	if record.Result != result.Failed || len(bugs) == 0 {
		return ""
	}
	return "bug " + strings.Join(bugs, ", ")
}

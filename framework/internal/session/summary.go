package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/result"
)

// Tones gives each outcome its colour.
var Tones = map[result.Outcome]console.Tone{
	result.Passed: console.Good, result.Failed: console.Bad, result.Inconclusive: console.Caution, result.Interrupted: console.Caution,
}

// apartFrom keeps a pass from being read as covering the claims that were not checked.
func apartFrom(outcome result.Outcome, unchecked []string) string {
	if outcome != result.Passed || len(unchecked) == 0 {
		return ""
	}
	return ", apart from what was not checked"
}

// Announce prints how one repeat of a scenario ended.
func Announce(printer *console.Printer, title string, once result.Scenario) {
	if once.Result == result.Skipped {
		printer.Timed(console.Plain, "skipped: %s", once.Message)
		return
	}
	printer.Timed(Tones[once.Result], "%s %s%s", title, once.Result, apartFrom(once.Result, once.Unchecked))
	if once.Message != "" {
		printer.Line(console.Plain, "\n%s\n", once.Message)
	}
}

// Summarise prints a line for each scenario, and the verdict.
func (s *Session) Summarise(run *result.Run) {
	ran := slices.ContainsFunc(run.Scenarios, func(s result.Scenario) bool { return s.Runs > 0 })
	if run.Message != "" && !ran {
		s.Printer.Line(console.Caution, "could not test: %s", run.Message)
		return
	}
	s.Printer.Line(console.Plain, "")
	for _, each := range run.Scenarios {
		note, _, _ := strings.Cut(each.Message, "\n")
		if note == "" {
			note = strings.TrimPrefix(apartFrom(each.Result, each.Unchecked), ", ")
		}
		if s.Options.Repeat > 1 && each.Runs > 0 {
			note = fmt.Sprintf("%d of %d passed  %s", each.Passes, each.Runs, note)
		}
		s.Printer.Line(Tones[each.Result], "%s", strings.TrimSpace(fmt.Sprintf("%-13s %-25s %s", each.Result, each.ID, note)))
	}
	if run.Watch != nil {
		for _, line := range report.WatchFacts(run) {
			s.Printer.Line(console.Plain, "%s", line)
		}
	}
	if len(run.Unchecked) > 0 {
		s.Printer.Line(console.Caution, "unchecked:\n  %s", strings.Join(run.Unchecked, "\n  "))
	}
	if run.Message != "" {
		s.Printer.Line(console.Caution, "%s", run.Message)
	}
	if len(run.Leftovers) > 0 {
		s.PrintLeftovers(run.Leftovers)
	}
	verdict := string(run.Verdict) + apartFrom(run.Verdict, run.Unchecked)
	if run.Verdict == result.Inconclusive && !ran {
		verdict += ", as nothing ran"
	}
	s.Printer.Line(Tones[run.Verdict], "\nverdict: %s; %s; reports are in %s", verdict, countResults(run.Scenarios), s.Artifacts)
}

// countResults always gives the passes and the skips, since a run that skipped nearly everything has passed too.
func countResults(scenarios []result.Scenario) string {
	counts := map[result.Outcome]int{}
	for _, s := range scenarios {
		counts[s.Result]++
	}
	var parts []string
	for _, outcome := range []result.Outcome{result.Passed, result.Failed, result.Inconclusive, result.Interrupted, result.Skipped} {
		if counts[outcome] > 0 || outcome == result.Passed || outcome == result.Skipped {
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], outcome))
		}
	}
	return strings.Join(parts, ", ")
}

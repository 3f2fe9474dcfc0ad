package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/result"
)

var tones = map[result.Outcome]console.Tone{
	result.Passed: console.Good, result.Failed: console.Bad, result.Inconclusive: console.Caution, result.Interrupted: console.Caution,
}

// apartFrom keeps a pass from being read as covering the claims that were not checked.
func apartFrom(outcome result.Outcome, unchecked []string) string {
	if outcome != result.Passed || len(unchecked) == 0 {
		return ""
	}
	return ", apart from what was not checked"
}

func (l *lane) announce(title string, once result.Scenario) {
	if once.Result == result.Skipped {
		l.printer.Timed(console.Plain, "skipped: %s", once.Message)
		return
	}
	l.printer.Timed(tones[once.Result], "%s %s%s", title, once.Result, apartFrom(once.Result, once.Unchecked))
	if once.Message != "" {
		l.printer.Line(console.Plain, "\n%s\n", once.Message)
	}
}

func (t *session) summarise(run *result.Run) {
	ran := slices.ContainsFunc(run.Scenarios, func(s result.Scenario) bool { return s.Runs > 0 })
	if run.Message != "" && !ran {
		t.printer.Line(console.Caution, "could not test: %s", run.Message)
		return
	}
	t.printer.Line(console.Plain, "")
	for _, s := range run.Scenarios {
		note, _, _ := strings.Cut(s.Message, "\n")
		if note == "" {
			note = strings.TrimPrefix(apartFrom(s.Result, s.Unchecked), ", ")
		}
		if t.options.Repeat > 1 && s.Runs > 0 {
			note = fmt.Sprintf("%d of %d passed  %s", s.Passes, s.Runs, note)
		}
		t.printer.Line(tones[s.Result], "%s", strings.TrimSpace(fmt.Sprintf("%-13s %-25s %s", s.Result, s.ID, note)))
	}
	if run.Watch != nil {
		for _, line := range report.WatchFacts(run) {
			t.printer.Line(console.Plain, "%s", line)
		}
	}
	if len(run.Unchecked) > 0 {
		t.printer.Line(console.Caution, "unchecked:\n  %s", strings.Join(run.Unchecked, "\n  "))
	}
	if run.Message != "" {
		t.printer.Line(console.Caution, "%s", run.Message)
	}
	if len(run.Leftovers) > 0 {
		t.printLeftovers(run.Leftovers)
	}
	verdict := string(run.Verdict) + apartFrom(run.Verdict, run.Unchecked)
	if run.Verdict == result.Inconclusive && !ran {
		verdict += ", as nothing ran"
	}
	t.printer.Line(tones[run.Verdict], "\nverdict: %s; %s; reports are in %s", verdict, countResults(run.Scenarios), t.artifacts)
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

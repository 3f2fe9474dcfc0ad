package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

// Tones gives each outcome its colour.
var Tones = map[result.Outcome]Tone{
	result.Passed: Good, result.Failed: Bad, result.Inconclusive: Caution, result.Interrupted: Caution,
}

// apartFrom keeps a pass from being read as covering the claims that were not checked.
func apartFrom(outcome result.Outcome, unchecked []string) string {
	if outcome != result.Passed || len(unchecked) == 0 {
		return ""
	}
	return ", apart from what was not checked"
}

// Announce prints how one repeat of a scenario ended.
func (p *Printer) Announce(title string, once result.Scenario) {
	if once.Result == result.Skipped {
		p.Timed(Plain, "skipped: %s", once.Message)
		return
	}
	p.Timed(Tones[once.Result], "%s %s%s", title, once.Result, apartFrom(once.Result, once.Unchecked))
	if once.Message != "" {
		p.Line(Plain, "\n%s\n", once.Message)
	}
}

// Summary is how the output of a run, a watch or a replay ends. Only Run must be set.
type Summary struct {
	Run *result.Run
	// Repeated is true if each scenario was to run more than once.
	Repeated bool
	// Recorded is the run that a replay has judged again. A result that differs from its own says so.
	Recorded *result.Run
	// CleanupCommand removes the leftovers, and ReportDir is where the reports are.
	CleanupCommand, ReportDir string
}

// Summarise prints the results, and then the verdict. What needs attention comes last, where a terminal still shows it.
func (p *Printer) Summarise(summary Summary) {
	run := summary.Run
	ran := slices.ContainsFunc(run.Scenarios, func(s result.Scenario) bool { return s.Runs > 0 })
	if run.Message != "" && !ran {
		p.Line(Caution, "could not test: %s", run.Message)
		return
	}
	p.Line(Plain, "")
	groups := report.Fold(run.Scenarios, summary.noteOn)
	slices.SortStableFunc(groups, func(a, b []result.Scenario) int { return urgency(a[0]) - urgency(b[0]) })
	for _, group := range groups {
		s, name := group[0], text.Line(group[0].ID)
		if len(group) > 1 {
			name = fmt.Sprintf("%d scenarios", len(group))
		}
		line := fmt.Sprintf("%-13s %-25s %s", text.Line(string(s.Result)), name, summary.noteOn(s))
		p.Line(Tones[s.Result], "%s", strings.TrimSpace(line))
		p.failedTrials(s)
	}
	if run.Watch != nil {
		for _, line := range report.WatchFacts(run) {
			p.Line(Plain, "%s", line)
		}
	}
	if len(run.Unchecked) > 0 {
		p.Line(Caution, "unchecked:\n  %s", strings.Join(run.Unchecked, "\n  "))
	}
	if run.Message != "" {
		p.Line(Caution, "%s", run.Message)
	}
	if len(run.Leftovers) > 0 {
		p.Leftovers(run.Leftovers, summary.CleanupCommand)
	}
	verdict := string(run.Verdict) + apartFrom(run.Verdict, run.Unchecked)
	if run.Verdict == result.Inconclusive && !ran {
		verdict += ", as nothing ran"
	}
	verdict += "; " + countResults(run.Scenarios)
	if summary.ReportDir != "" {
		verdict += "; reports are in " + summary.ReportDir
	}
	p.Line(Tones[run.Verdict], "\nverdict: %s", verdict)
}

// failedTrials names the interruptions under which a scenario has failed, each once.
func (p *Printer) failedTrials(s result.Scenario) {
	var lines []string
	for _, trial := range s.Trials {
		if line := text.Line(report.Trial(trial)); trial.Result == result.Failed && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if s.Reduced != "" {
		lines = []string{"reduced " + text.Line(s.Reduced), "rerun: " + text.OneLine(s.Rerun)}
	}
	for _, line := range lines {
		p.Line(Bad, "%13s %s", "", line)
	}
}

func urgency(s result.Scenario) int {
	if s.Result == result.Skipped && s.Required {
		s.Result = result.Inconclusive // That is what it makes of the run.
	}
	return slices.Index([]result.Outcome{result.Skipped, result.Passed, result.Interrupted, result.Inconclusive, result.Failed}, s.Result)
}

// noteOn returns what follows a scenario's name: the first line of its message, and what qualifies its result.
func (summary Summary) noteOn(s result.Scenario) string {
	note, _, _ := strings.Cut(s.Message, "\n")
	if note == "" {
		note = strings.TrimPrefix(apartFrom(s.Result, s.Unchecked), ", ")
	}
	if summary.Repeated && s.Runs > 0 {
		note = fmt.Sprintf("%d of %d passed  %s", s.Passes, s.Runs, note)
	}
	if summary.Recorded == nil {
		return note
	}
	for _, was := range summary.Recorded.Scenarios {
		if was.ID == s.ID && was.Result != s.Result {
			return fmt.Sprintf("(in the run: %s)  %s", text.Line(string(was.Result)), note)
		}
	}
	return note
}

// Leftovers says what is still in the cluster, and which command removes it, if one is given.
func (p *Printer) Leftovers(leftovers []string, cleanupCommand string) {
	p.Line(Bad, "left in the cluster:")
	for _, leftover := range leftovers {
		p.Line(Plain, "  %s", leftover)
	}
	if cleanupCommand != "" {
		p.Line(Plain, "to remove it all, run: %s", cleanupCommand)
	}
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

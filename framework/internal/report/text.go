package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// Transcript is what a scenario could not check, did and saw, without its diagnosis, as plain text.
func Transcript(s result.Scenario) string {
	var b strings.Builder
	line := func(label, content string) { b.WriteString(Labelled(label, content)) }
	for _, claim := range s.Unchecked {
		line("unchecked", claim)
	}
	if s.Runs > 1 {
		line("repeats", passCount(s))
	}
	for _, trial := range s.Trials {
		line("interrupt", Trial(trial))
	}
	for _, step := range s.Steps {
		line(step.At.UTC().Format(time.TimeOnly), step.Text)
	}
	if s.Trigger != "" {
		line("trigger", s.Trigger)
	}
	for _, o := range s.Observations {
		line("observed", o)
	}
	for _, e := range s.Evidence {
		line("evidence", e)
	}
	return b.String()
}

// Trial says how one repeat of an interrupted run ended.
func Trial(t result.Trial) string {
	ending := string(t.Result)
	if t.Result == result.Failed && t.Stage != "" {
		ending += " at " + string(t.Stage)
	}
	for _, each := range t.Interruptions {
		if each.Missed != "" && t.Result == result.Passed {
			ending += fmt.Sprintf(", but %s did not land: %s", each.Name, each.Missed)
		}
	}
	return cmp.Or(t.Interrupt, "undisturbed") + ": " + ending
}

// Labelled is one entry of a transcript, with its newline. Any further line of the content is indented like the first.
func Labelled(label, content string) string {
	const indent = "\n          "
	return fmt.Sprintf("%-9s %s\n", label, strings.ReplaceAll(strings.TrimRight(text.Printable(content), "\n"), "\n", indent))
}

// Untested says why a scenario that was meant to run reached no verdict, or returns "".
func Untested(s result.Scenario) string {
	switch s.Result {
	case result.Passed, result.Failed, result.Skipped:
		return ""
	case result.Interrupted:
		if s.Runs == 0 {
			return "the run was interrupted before this scenario started"
		}
		return cmp.Or(s.Message, "the run was interrupted")
	default:
		return cmp.Or(s.Message, "no reason was recorded")
	}
}

// obstacles lists what kept the run from testing all that it was asked to. It is never empty for a
// run that neither passed nor has a failed scenario or a leftover, whatever else the record says.
func obstacles(run *result.Run) []string {
	var found []string
	if run.Message != "" {
		found = append(found, run.Message)
	}
	failed := false
	for _, s := range run.Scenarios {
		failed = failed || s.Result == result.Failed
		if why := Untested(s); why != "" {
			found = append(found, s.ID+": "+why)
		} else if s.Result == result.Skipped && s.Required {
			found = append(found, s.ID+" is required, but was skipped: "+s.Message)
		}
	}
	switch {
	case len(found) > 0:
		return found
	case run.Verdict == result.Interrupted:
		return []string{"the run was interrupted"}
	case !slices.ContainsFunc(run.Scenarios, judged):
		return []string{"no scenario ran"}
	case run.Verdict != result.Passed && !failed && len(run.Leftovers) == 0:
		return []string{fmt.Sprintf("the run's verdict is %q", run.Verdict)}
	}
	return nil
}

// Except qualifies the word "passed" with the number of unchecked claims, or returns "" if there are none.
func Except(unchecked []string) string {
	switch len(unchecked) {
	case 0:
		return ""
	case 1:
		return ", with 1 claim not checked"
	}
	return fmt.Sprintf(", with %d claims not checked", len(unchecked))
}

// uncheckedRemovals lists the unchecked claims that keep a report from saying that nothing was left behind.
func uncheckedRemovals(run *result.Run) []string {
	cleanup := conclusion.CleanupUnchecked(run)
	return slices.DeleteFunc(conclusion.AllUnchecked(run), func(claim string) bool {
		return !slices.Contains(cleanup, claim) && conclusion.ParseUnchecked(claim).Stage != stage.Removed
	})
}

// WatchFacts says which node was slowest, and what the watch could not see.
func WatchFacts(run *result.Run) (lines []string) {
	watch := run.Watch
	if watch.Slowest != "" {
		took := Seconds(watch.SlowestSeconds)
		lines = append(lines, fmt.Sprintf("The slowest update was that of %s, which took %s.", watch.Slowest, took))
	}
	for _, period := range watch.Unseen {
		length, from := short(period.To.Sub(period.From)), period.From.UTC().Format(time.RFC3339)
		lines = append(lines, fmt.Sprintf("The watch could not see the cluster for %s from %s.", length, from))
	}
	return lines
}

func passCount(s result.Scenario) string {
	return fmt.Sprintf("%d of %d passed", s.Passes, s.Runs)
}

func duration(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second))
}

// short writes a duration to the precision that a reader wants: 0.4s, 42s, 3m41s, 1h05m.
func short(d time.Duration) string {
	d = max(d, 0)
	if d < 9950*time.Millisecond {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()), ".0") + "s"
	}
	switch s := int(d.Round(time.Second).Seconds()); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s >= 3600:
		return fmt.Sprintf("%dh%02dm", s/3600, s%3600/60)
	case s%60 == 0:
		return fmt.Sprintf("%dm", s/60)
	default:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	}
}

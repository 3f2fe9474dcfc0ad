package report

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

// intervalsSchema versions our sources, keys and annotations. Sippy ignores the field.
const intervalsSchema = 1

type interval struct {
	Level   string          `json:"level"`
	Source  string          `json:"source"`
	Display bool            `json:"display"`
	Locator intervalLocator `json:"locator"`
	Message intervalMessage `json:"message"`
	From    time.Time       `json:"from"`
	To      time.Time       `json:"to"`
}

type intervalLocator struct {
	Type string            `json:"type"`
	Keys map[string]string `json:"keys"`
}

type intervalMessage struct {
	Reason       string            `json:"reason"`
	Cause        string            `json:"cause"`
	HumanMessage string            `json:"humanMessage"`
	Annotations  map[string]string `json:"annotations"`
}

// intervals writes the scenarios and their stages in the shape of origin's monitor intervals.
func intervals(w io.Writer, run *result.Run) error {
	items := []interval{}
	for _, s := range run.Scenarios {
		if !s.Started.IsZero() {
			items = append(items, scenarioInterval(s))
		}
		for _, restart := range restartsOf(s) {
			items = append(items, restartInterval(s, restart))
		}
		for _, span := range s.Spans {
			if drawable(span) {
				items = append(items, stageInterval(s, span))
			}
		}
	}
	slices.SortStableFunc(items, func(a, b interval) int { return a.From.Compare(b.From) })
	return writeJSON(w, struct {
		Schema int        `json:"schema"`
		Items  []interval `json:"items"`
	}{intervalsSchema, items})
}

// scenarioInterval uses the source and status by which Sippy's chart sorts and colours tests.
func scenarioInterval(s result.Scenario) interval {
	level, status := "Warning", "Skipped"
	switch s.Result {
	case result.Passed:
		level, status = "Info", "Passed"
	case result.Failed:
		level, status = "Error", "Failed"
	case result.Skipped:
		level = "Info"
	}
	headline, _ := text.SplitFirstLine(cmp.Or(s.Message, s.Claim))
	annotations := map[string]string{"status": status, "result": string(s.Result)}
	if len(s.Unchecked) > 0 {
		claims := strings.Join(s.Unchecked, "; ")
		annotations["unchecked"], headline = tooltip(claims), headline+" (not checked: "+claims+")"
		if level == "Info" {
			level = "Warning"
		}
	}
	return interval{
		Level: level, Source: "E2ETest", Display: true,
		Locator: intervalLocator{"E2ETest", map[string]string{"e2e-test": cmp.Or(s.Name, s.ID)}},
		Message: intervalMessage{HumanMessage: tooltip(headline), Annotations: annotations},
		From:    s.Started.UTC(), To: s.Started.Add(duration(s.Seconds)).UTC(),
	}
}

func stageInterval(s result.Scenario, span result.Span) interval {
	level, reason := "Info", "StageMet"
	switch stateWithin(s, span) {
	case stuck:
		level, reason = "Error", "StageUnmet"
	case unmet:
		level, reason = "Warning", "StageUnmet"
	}
	return interval{
		Level: level, Source: "NodeLifecycle", Display: true,
		Locator: intervalLocator{"Node", map[string]string{"node": tooltip(span.Node), "row": string(span.Stage)}},
		Message: intervalMessage{
			Reason:       reason,
			HumanMessage: tooltip(span.Detail),
			Annotations:  map[string]string{"reason": reason, "scenario": s.ID, "stage": string(span.Stage)},
		},
		From: span.From.UTC(), To: span.To.UTC(),
	}
}

// restartsOf returns the interruptions that stopped a program, in time or late. One whose program was not seen back has no length.
func restartsOf(s result.Scenario) (restarts []result.Interruption) {
	for _, trial := range s.Trials {
		for _, each := range trial.Interruptions {
			if !each.At.IsZero() {
				each.Back = facts.Latest(each.At, each.Back)
				restarts = append(restarts, each)
			}
		}
	}
	return restarts
}

func restartInterval(s result.Scenario, restart result.Interruption) interval {
	const reason = "ProgramRestarted"
	return interval{
		Level: "Warning", Source: "NodeLifecycle", Display: true,
		Locator: intervalLocator{"Node", map[string]string{"node": tooltip(restart.Node), "row": "interruption"}},
		Message: intervalMessage{
			Reason: reason, HumanMessage: tooltip(restart.Name), Annotations: map[string]string{"reason": reason, "scenario": s.ID},
		},
		From: restart.At.UTC(), To: restart.Back.UTC(),
	}
}

// drawable is false for a span that lacks an end, which would stretch a chart over two thousand years.
func drawable(span result.Span) bool {
	return !span.From.IsZero() && !span.To.Before(span.From)
}

var lookAlikes = strings.NewReplacer("<", "‹", ">", "›", `"`, "”")

// tooltip is text for a viewer that is not ours and may put it in a page unescaped,
// so the characters that could end an attribute or open a tag become look-alikes.
func tooltip(s string) string { return lookAlikes.Replace(text.OneLine(s)) }

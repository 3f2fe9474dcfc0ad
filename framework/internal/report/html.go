package report

import (
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/program"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

//go:embed *.tmpl
var assets embed.FS

// outcomes are in the order in which the page shows them: what needs attention first.
var outcomes = []result.Outcome{result.Failed, result.Inconclusive, result.Interrupted, result.Passed, result.Skipped}

type page struct {
	*result.Run
	// Tone is the outcome whose colour and mark the banner takes.
	Tone            result.Outcome
	Title, Subtitle string
	Counts          []count
	// Obstacle is the detail of why the run could not start.
	Obstacle string
	// NotChecked is every unchecked claim of the run.
	NotChecked []string
	Cards      []card
	// WatchChart and Facts are a watch's.
	WatchChart *chart
	Facts      []string
}

type count struct {
	Outcome result.Outcome
	N       int
}

type card struct {
	result.Scenario
	Headline, Diagnosis string
	Chart               *chart
}

// HTML writes the summary: one page with no script and nothing to fetch.
func HTML(w io.Writer, run *result.Run) error {
	tmpl, err := Template("summary.html.tmpl").Funcs(template.FuncMap{
		"link": evidenceLink, "except": Except, "passCount": passCount, "program": program.Name,
	}).ParseFS(assets, "*.tmpl")
	if err != nil {
		return fmt.Errorf("parsing the page's template: %w", err)
	}
	if err := tmpl.Execute(w, newPage(run)); err != nil {
		return fmt.Errorf("rendering the page: %w", err)
	}
	return nil
}

func newPage(run *result.Run) page {
	p := page{Run: run, NotChecked: conclusion.AllUnchecked(run)}
	if run.Watch != nil {
		p.WatchChart, p.Facts = watchChart(run), WatchFacts(run)
	}
	for _, s := range run.Scenarios {
		c := card{Scenario: s}
		if run.Watch == nil {
			c.Chart = scenarioChart(s)
		}
		c.Headline, c.Diagnosis = text.SplitFirstLine(cmp.Or(Untested(s), s.Message))
		if !slices.Contains(outcomes, c.Result) {
			c.Result = result.Inconclusive
		}
		p.Cards = append(p.Cards, c)
	}
	slices.SortStableFunc(p.Cards, func(a, b card) int {
		return slices.Index(outcomes, a.Result) - slices.Index(outcomes, b.Result)
	})
	for _, c := range p.Cards {
		if len(p.Counts) == 0 || p.Counts[len(p.Counts)-1].Outcome != c.Result {
			p.Counts = append(p.Counts, count{Outcome: c.Result})
		}
		p.Counts[len(p.Counts)-1].N++
	}
	if first, rest := text.SplitFirstLine(run.Message); rest != "" || run.Verdict != result.Inconclusive {
		p.Obstacle = strings.TrimSpace(first + "\n" + rest)
	}
	p.Tone, p.Title, p.Subtitle = banner(run)
	return p
}

// banner words the verdict, in the exit codes' order of precedence.
func banner(run *result.Run) (tone result.Outcome, title, subtitle string) {
	var failures []string
	for _, s := range run.Scenarios {
		if s.Result == result.Failed {
			failures = append(failures, strings.TrimSuffix(s.ID+" failed at "+string(s.Stage), " at "))
		}
	}
	found, unchecked := obstacles(run), conclusion.AllUnchecked(run)
	switch {
	case run.Verdict == result.Interrupted:
		return result.Interrupted, "Interrupted", "The run was stopped before it reached a verdict."
	case len(failures) > 0:
		return result.Failed, "Failed", strings.Join(failures, "; ")
	case len(found) > 0:
		first, _ := text.SplitFirstLine(found[0])
		return result.Inconclusive, "Could not test", first
	case len(run.Leftovers) > 0:
		return result.Inconclusive, "Cleanup is incomplete", "No scenario failed, but the cluster is not as it was found."
	case len(unchecked) > 0:
		return result.Passed, "Passed" + Except(unchecked),
			"Every check that was made passed. Nothing is known about the claims under Not checked."
	case run.Watch != nil:
		return result.Passed, "Passed", "No node broke an invariant while the watch could see."
	default:
		return result.Passed, "Passed", "Every scenario that ran passed, and nothing was left behind."
	}
}

// evidenceLink returns a relative URL, or "" for a path that leaves the artifact directory.
func evidenceLink(path string) string {
	if !filepath.IsLocal(path) {
		return ""
	}
	return "./" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath()
}

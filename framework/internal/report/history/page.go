package history

import (
	_ "embed"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

//go:embed history.html.tmpl
var pageTemplate string

const (
	// mostColumns is how many of the latest payloads a grid shows.
	mostColumns = 60
	// plotted is the least time, in seconds, that makes a stage worth a plot.
	plotted = 2.0
	// A plot's own units. The margin keeps its dots whole.
	plotWidth, plotHeight, plotMargin = 200.0, 48.0, 3.0
)

type page struct {
	Tone           result.Outcome
	Title, Summary string
	Groups         []group
	Boards         []board
	Unreadable     []Unreadable
}

// board is one variant of one stream on one platform.
type board struct {
	Stream, Platform, Variant string
	Columns                   []column
	// Earlier counts the payloads that the grid has no room for.
	Earlier int
	Rows    []row
}

type column struct {
	Payload, Label string
	place          int
}

type row struct {
	Scenario string
	Cells    []cell
	Plots    []plot
	Slow     bool
}

// cell has no Result where the scenario did not run on the payload.
type cell struct {
	Result result.Outcome
	// Mixed is true if the payload both passed and failed.
	Mixed bool
	Title string
}

type plot struct {
	Stage        stage.Stage
	Latest, Most float64
	// Usual and Slow are the points of two lines. Slow begins where a slowdown does.
	Usual, Slow string
}

// WriteHTML writes one page with no script and nothing to fetch.
func (r *Report) WriteHTML(w io.Writer) error {
	tmpl, err := report.Template("history").Funcs(map[string]any{"tone": toneOf}).Parse(pageTemplate)
	if err != nil {
		return fmt.Errorf("parsing the page's template: %w", err)
	}
	if err := tmpl.Execute(w, r.page()); err != nil {
		return fmt.Errorf("rendering the page: %w", err)
	}
	return nil
}

func toneOf(kind Kind) result.Outcome {
	return map[Kind]result.Outcome{
		Regression: result.Failed, New: result.Failed, Slowdown: result.Interrupted, Flake: result.Inconclusive, Untested: result.Skipped,
		Fixed: result.Passed,
	}[kind]
}

func (r *Report) page() page {
	p := page{Tone: result.Passed, Title: "No open regression", Summary: r.summary(), Groups: r.groups(), Unreadable: r.Unreadable}
	open := map[Kind]int{}
	for _, f := range r.Findings {
		open[f.Kind]++
	}
	switch {
	case open[Regression] > 0:
		p.Tone, p.Title = result.Failed, count(open[Regression], "open regression")
	case open[New] > 0:
		p.Tone, p.Title = result.Inconclusive, count(open[New], "new failure")
	}
	for rest := r.Series; len(rest) > 0; {
		n := slices.IndexFunc(rest, func(s Series) bool {
			return s.Stream != rest[0].Stream || s.Platform != rest[0].Platform || s.Variant != rest[0].Variant
		})
		if n < 0 {
			n = len(rest)
		}
		p.Boards, rest = append(p.Boards, r.boardOf(rest[:n])), rest[n:]
	}
	return p
}

func (r *Report) boardOf(all []Series) board {
	b, names := board{Stream: all[0].Stream, Platform: all[0].Platform, Variant: all[0].Variant.String()}, map[int]string{}
	for _, series := range all {
		for _, point := range series.Runs {
			names[point.place] = point.Payload
		}
	}
	b.Earlier = max(0, len(names)-mostColumns)
	for _, place := range slices.Sorted(maps.Keys(names))[b.Earlier:] {
		b.Columns = append(b.Columns, column{names[place], strings.TrimPrefix(names[place], b.Stream+"-"), place})
	}
	for _, series := range all {
		byPayload := map[int][]Point{}
		for _, point := range series.Runs {
			byPayload[point.place] = append(byPayload[point.place], point)
		}
		each := row{Scenario: series.Scenario, Plots: r.plotsOf(series)}
		each.Slow = slices.ContainsFunc(each.Plots, func(p plot) bool { return p.Slow != "" })
		for _, c := range b.Columns {
			each.Cells = append(each.Cells, cellOf(byPayload[c.place]))
		}
		b.Rows = append(b.Rows, each)
	}
	return b
}

func cellOf(points []Point) (c cell) {
	var said []string
	had := map[result.Outcome]bool{}
	for _, point := range points {
		had[point.Result], said = true, with(said, strings.TrimSpace(string(point.Result)+" "+point.describe()))
	}
	for _, outcome := range []result.Outcome{result.Failed, result.Passed, result.Inconclusive} {
		if had[outcome] {
			return cell{outcome, had[result.Failed] && had[result.Passed], points[0].Payload + ": " + strings.Join(said, "; ")}
		}
	}
	return c
}

func (r *Report) plotsOf(series Series) (plots []plot) {
	timings := series.timings()
	for _, waited := range slices.SortedFunc(maps.Keys(timings), stage.Compare) {
		seconds := timings[waited].seconds
		p := plot{Stage: waited, Latest: seconds[len(seconds)-1], Most: slices.Max(seconds)}
		if len(seconds) < 2 || p.Most < plotted {
			continue
		}
		points := make([]string, len(seconds))
		for i, each := range seconds {
			points[i] = fmt.Sprintf("%.0f,%.0f", plotMargin+(plotWidth-2*plotMargin)*float64(i)/float64(len(seconds)-1),
				plotHeight-plotMargin-(plotHeight-2*plotMargin)*each/p.Most)
		}
		usual := len(points)
		isItsSlowdown := func(f Finding) bool { return f.Kind == Slowdown && f.Subject == series.Subject && f.Stage == waited }
		if i := slices.IndexFunc(r.Findings, isItsSlowdown); i >= 0 {
			usual -= r.Findings[i].Runs
			p.Slow = strings.Join(points[usual-1:], " ")
		}
		p.Usual = strings.Join(points[:usual], " ")
		plots = append(plots, p)
	}
	return plots
}

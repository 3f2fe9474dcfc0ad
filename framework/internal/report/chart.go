package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

const (
	// maxLanes is how many nodes a chart shows before it folds the rest away.
	maxLanes = 8
	maxTicks = 6
)

// chart is a scenario's timeline. Positions are percentages of its width.
type chart struct {
	Ticks []tick
	// TickGap is the distance between grid lines.
	TickGap       float64
	Lanes, Folded []lane
}

type tick struct {
	At    float64
	Label string
}

// lane is one node's stages.
type lane struct {
	Node  string
	Rows  []row
	unmet int
}

// row is one stage, with a bar for each time that it was waited for.
type row struct {
	Stage stage.Stage
	Bars  []bar
	// Worst is the bar whose state and duration label the row: an unmet one, else the longest.
	Worst bar
}

type bar struct {
	Left, Width float64
	Took        time.Duration
	State       spanState
	Detail      string
}

// spanState is how a wait for a stage ended. The values are also class names in the style sheet.
type spanState string

const (
	met   spanState = "met"
	unmet spanState = "unmet"
	// stuck is unmet, at the stage where the scenario failed.
	stuck spanState = "stuck"
)

// newChart returns nil for a scenario that waited for nothing.
func newChart(s result.Scenario) *chart {
	spans := slices.DeleteFunc(slices.Clone(s.Spans), func(span result.Span) bool { return !drawable(span) })
	if len(spans) == 0 {
		return nil
	}
	start, end := spans[0].From, spans[0].To
	if !s.Started.IsZero() && s.Started.Before(start) {
		start = s.Started
	}
	for _, span := range spans {
		if span.From.Before(start) {
			start = span.From
		}
		if span.To.After(end) {
			end = span.To
		}
	}
	total := max(end.Sub(start), time.Second)
	percent := func(d time.Duration) float64 { return float64(int(10000*d.Seconds()/total.Seconds())) / 100 }

	bars := map[string]map[stage.Stage][]bar{}
	for _, span := range spans {
		if bars[span.Node] == nil {
			bars[span.Node] = map[stage.Stage][]bar{}
		}
		took := span.To.Sub(span.From)
		bars[span.Node][span.Stage] = append(bars[span.Node][span.Stage], bar{
			Left: percent(span.From.Sub(start)), Width: percent(took), Took: took,
			State: stateOf(s, span), Detail: span.Detail,
		})
	}

	gap := tickGap(total)
	c := &chart{TickGap: percent(gap)}
	for i := range total/gap + 1 {
		c.Ticks = append(c.Ticks, tick{At: percent(i * gap), Label: short(i * gap)})
	}
	for _, node := range slices.Sorted(maps.Keys(bars)) {
		c.Lanes = append(c.Lanes, newLane(node, bars[node]))
	}
	slices.SortStableFunc(c.Lanes, func(a, b lane) int { return cmp.Compare(b.unmet, a.unmet) })
	if len(c.Lanes) > maxLanes {
		c.Lanes, c.Folded = c.Lanes[:maxLanes], c.Lanes[maxLanes:]
	}
	return c
}

func stateOf(s result.Scenario, span result.Span) spanState {
	switch {
	case span.Met:
		return met
	case s.Result == result.Failed && span.Stage == s.Stage:
		return stuck
	default:
		return unmet
	}
}

func newLane(node string, bars map[stage.Stage][]bar) lane {
	l := lane{Node: node}
	for _, st := range slices.SortedFunc(maps.Keys(bars), stage.Compare) {
		r := row{Stage: st, Bars: bars[st]}
		if i := slices.IndexFunc(r.Bars, func(b bar) bool { return b.State != met }); i >= 0 {
			r.Worst = r.Bars[i]
			l.unmet++
		} else {
			r.Worst = slices.MaxFunc(r.Bars, func(a, b bar) int { return cmp.Compare(a.Took, b.Took) })
		}
		l.Rows = append(l.Rows, r)
	}
	return l
}

// tickGap returns a round interval that divides total into at most maxTicks parts.
func tickGap(total time.Duration) time.Duration {
	for _, unit := range []time.Duration{time.Second, time.Minute} {
		for _, n := range []time.Duration{1, 2, 5, 10, 15, 30} {
			if total <= n*unit*maxTicks {
				return n * unit
			}
		}
	}
	return (total/maxTicks/time.Hour + 1) * time.Hour
}

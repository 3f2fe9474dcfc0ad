package report

import (
	"math"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/result"
)

const maxTicks = 6

// chart is a timeline of bars, of a scenario or of a watch. Positions are percentages of its width.
type chart struct {
	Ticks []tick
	// TickGap is the distance between grid lines.
	TickGap       float64
	Lanes, Folded []lane
	// OfWatch is true if the bars are coloured by stage, and so need a legend. Unseen is when the watch could not see.
	OfWatch bool
	Unseen  []bar

	start, end time.Time
}

type tick struct {
	At    float64
	Label string
}

// lane is one node's rows. It has no heading if its row is labelled with the node.
type lane struct {
	Heading string
	Rows    []row
}

type row struct {
	Label string
	Bars  []bar
	// Took and Remark follow the bars.
	Took    time.Duration
	Remark  string
	State   spanState
	Slowest bool
}

type bar struct {
	Left, Width float64
	Took        time.Duration
	// Class gives the bar its colour, and Detail is its tooltip.
	Class, Detail string
}

// spanState is how a wait for a stage ended. The values are also class names in the style sheet.
type spanState string

const (
	met   spanState = "met"
	unmet spanState = "unmet"
	// stuck is unmet, where the scenario or the watch's test failed.
	stuck spanState = "stuck"
)

func stateOf(span result.Span, failedHere bool) spanState {
	switch {
	case span.Met:
		return met
	case failedHere:
		return stuck
	}
	return unmet
}

// newChart returns a chart that has its axis, and no lanes yet.
func newChart(start time.Time, length time.Duration) *chart {
	length = max(length, time.Second)
	c := &chart{start: start, end: start.Add(length)}
	gap := tickGap(length)
	c.TickGap = c.percent(gap)
	for i := range length/gap + 1 {
		c.Ticks = append(c.Ticks, tick{At: c.percent(i * gap), Label: short(i * gap)})
	}
	return c
}

// percent rounds down to two decimals, and stays within the chart.
func (c *chart) percent(d time.Duration) float64 {
	share := min(1, max(0, d.Seconds()/c.end.Sub(c.start).Seconds()))
	return math.Floor(10000*share) / 100
}

// bar draws the part of a period that is within the chart.
func (c *chart) bar(from, to time.Time, class, detail string) bar {
	left, right := max(0, from.Sub(c.start)), min(to.Sub(c.start), c.end.Sub(c.start))
	return bar{Left: c.percent(left), Width: c.percent(right - left), Took: to.Sub(from), Class: class, Detail: detail}
}

// spansByNode leaves out the spans that cannot be drawn.
func spansByNode(scenarios ...result.Scenario) map[string][]result.Span {
	byNode := map[string][]result.Span{}
	for _, s := range scenarios {
		for _, span := range s.Spans {
			if drawable(span) {
				byNode[span.Node] = append(byNode[span.Node], span)
			}
		}
	}
	return byNode
}

func firstStart(spans []result.Span) time.Time {
	return slices.MinFunc(spans, func(a, b result.Span) int { return a.From.Compare(b.From) }).From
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

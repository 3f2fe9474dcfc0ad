package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// maxWatchLanes is how many nodes the page of a watch shows before it folds the rest away.
const maxWatchLanes = 24

// lanes is the timeline of a watch, with one row for each node. Positions are percentages of its width.
type lanes struct {
	Ticks         []tick
	TickGap       float64
	Unseen        []bar
	Nodes, Folded []nodeLane
}

type nodeLane struct {
	Node    string
	Bars    []phase
	Slowest bool
	// Took is the sum of its bars, and State that of the worst.
	Took  time.Duration
	State spanState
	began time.Time
}

// phase is a bar with the class that gives it its colour.
type phase struct {
	bar
	Class string
}

var phaseClasses = map[stage.Stage]string{stage.Drain: "drain", stage.Boot: "reboot", stage.Ready: "return"}

// newLanes returns nil if nothing happened to any node.
func newLanes(run *result.Run) *lanes {
	start, total := run.Started, max(duration(run.Seconds), time.Second)
	percent := func(d time.Duration) float64 {
		return float64(int(10000*min(1, max(0, d.Seconds()/total.Seconds())))) / 100
	}
	barOf := func(from, to time.Time) bar {
		return bar{Left: percent(from.Sub(start)), Width: percent(to.Sub(start)) - percent(from.Sub(start)), Took: to.Sub(from)}
	}
	failed, byNode := map[string]bool{}, map[string]*nodeLane{}
	for _, s := range run.Scenarios {
		failed[s.Node] = failed[s.Node] || s.Result == result.Failed
	}
	for _, s := range run.Scenarios {
		for _, span := range slices.DeleteFunc(slices.Clone(s.Spans), func(span result.Span) bool { return !drawable(span) }) {
			if byNode[span.Node] == nil {
				byNode[span.Node] = &nodeLane{Node: span.Node, Slowest: span.Node == run.Watch.Slowest, State: met, began: span.From}
			}
			l, p := byNode[span.Node], phase{barOf(span.From, span.To), cmp.Or(phaseClasses[span.Stage], "other")}
			p.State, p.Detail = met, fmt.Sprintf("%s, in %s", span.Stage, span.Detail)
			if !span.Met {
				p.State = map[bool]spanState{true: stuck, false: unmet}[failed[span.Node]]
				l.State, p.Class = p.State, string(p.State)
			}
			if l.Bars, l.Took = append(l.Bars, p), l.Took+p.Took; span.From.Before(l.began) {
				l.began = span.From
			}
		}
	}
	if len(byNode) == 0 {
		return nil
	}
	gap := tickGap(total)
	chart := &lanes{TickGap: percent(gap)}
	for i := range total/gap + 1 {
		chart.Ticks = append(chart.Ticks, tick{At: percent(i * gap), Label: short(i * gap)})
	}
	for _, period := range run.Watch.Unseen {
		chart.Unseen = append(chart.Unseen, barOf(period.From, period.To))
	}
	ordered := slices.SortedFunc(maps.Values(byNode), func(a, b *nodeLane) int { return cmp.Or(a.began.Compare(b.began), cmp.Compare(a.Node, b.Node)) })
	for i, l := range ordered {
		if failed[l.Node] {
			l.State = stuck
		}
		if i < maxWatchLanes || l.State != met || l.Slowest {
			chart.Nodes = append(chart.Nodes, *l)
		} else {
			chart.Folded = append(chart.Folded, *l)
		}
	}
	return chart
}

// WatchFacts says which node was slowest, and what the watch could not see.
func WatchFacts(run *result.Run) (lines []string) {
	if watch := run.Watch; watch.Slowest != "" {
		lines = append(lines, fmt.Sprintf("The slowest update was that of %s, which took %s.", watch.Slowest, Seconds(watch.SlowestSeconds)))
	}
	for _, period := range run.Watch.Unseen {
		lines = append(lines, fmt.Sprintf("The watch could not see the cluster for %s from %s.", short(period.To.Sub(period.From)), period.From.UTC().Format(time.RFC3339)))
	}
	return lines
}

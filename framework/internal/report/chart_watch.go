package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// maxWatchLanes is how many nodes the chart of a watch shows before it folds away those that need no attention.
const maxWatchLanes = 24

var stageClasses = map[stage.Stage]string{stage.Drain: "drain", stage.Boot: "reboot", stage.Ready: "return"}

// watchChart has one row for each node, in the order in which they began to change. It is nil if nothing happened to any node.
func watchChart(run *result.Run) *chart {
	byNode := spansByNode(run.Scenarios...)
	if len(byNode) == 0 {
		return nil
	}
	c := newChart(run.Started, duration(run.Seconds))
	c.OfWatch = true
	for _, period := range run.Watch.Unseen {
		c.Unseen = append(c.Unseen, c.bar(period.From, period.To, "unseen", ""))
	}
	nodes := slices.SortedFunc(maps.Keys(byNode), func(a, b string) int {
		return cmp.Or(firstStart(byNode[a]).Compare(firstStart(byNode[b])), cmp.Compare(a, b))
	})
	for i, node := range nodes {
		r := c.nodeRow(run, node, byNode[node])
		if i < maxWatchLanes || r.State != met || r.Slowest {
			c.Lanes = append(c.Lanes, lane{Rows: []row{r}})
		} else {
			c.Folded = append(c.Folded, lane{Rows: []row{r}})
		}
	}
	return c
}

// nodeRow is labelled by the sum of its bars.
func (c *chart) nodeRow(run *result.Run, node string, spans []result.Span) row {
	failed := slices.ContainsFunc(run.Scenarios, func(s result.Scenario) bool { return s.Result == result.Failed && s.Node == node })
	r := row{Label: node, State: met, Slowest: node == run.Watch.Slowest}
	for _, span := range spans {
		class := cmp.Or(stageClasses[span.Stage], "other")
		if state := stateOf(span, failed); state != met {
			r.State, class = state, string(state)
		}
		b := c.bar(span.From, span.To, class, fmt.Sprintf("at %s, in %s", span.Stage, span.Detail))
		r.Bars = append(r.Bars, b)
		r.Took += b.Took
	}
	switch {
	case failed:
		r.State, r.Remark = stuck, "failed"
	case r.State == unmet:
		r.Remark = "unmet"
	case r.Slowest:
		r.Remark = "slowest"
	}
	return r
}

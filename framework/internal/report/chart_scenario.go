package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// maxScenarioLanes is how many nodes a scenario's chart shows before it folds the rest away.
const maxScenarioLanes = 8

// scenarioChart has a row for each stage of each node. It is nil for a scenario that waited for nothing.
func scenarioChart(s result.Scenario) *chart {
	byNode := spansByNode(s)
	spans := slices.Concat(slices.Collect(maps.Values(byNode))...)
	if len(spans) == 0 {
		return nil
	}
	start := firstStart(spans)
	if !s.Started.IsZero() && s.Started.Before(start) {
		start = s.Started
	}
	end := slices.MaxFunc(spans, func(a, b result.Span) int { return a.To.Compare(b.To) }).To
	c := newChart(start, end.Sub(start))

	for _, node := range slices.Sorted(maps.Keys(byNode)) {
		byStage := map[stage.Stage][]result.Span{}
		for _, span := range byNode[node] {
			byStage[span.Stage] = append(byStage[span.Stage], span)
		}
		l := lane{Heading: cmp.Or(node, "the new node")}
		for _, at := range slices.SortedFunc(maps.Keys(byStage), stage.Compare) {
			l.Rows = append(l.Rows, c.stageRow(s, byStage[at]))
		}
		c.Lanes = append(c.Lanes, l)
	}
	slices.SortStableFunc(c.Lanes, func(a, b lane) int { return cmp.Compare(b.unmetRows(), a.unmetRows()) })
	if restarts := c.restartLane(s); len(restarts.Rows) > 0 {
		c.Lanes = slices.Insert(c.Lanes, 0, restarts)
	}
	if len(c.Lanes) > maxScenarioLanes {
		c.Lanes, c.Folded = c.Lanes[:maxScenarioLanes], c.Lanes[maxScenarioLanes:]
	}
	return c
}

// restartLane has a row for each program that --interrupt has restarted, with a bar for each time that it was away.
func (c *chart) restartLane(s result.Scenario) lane {
	l := lane{Heading: "interruptions"}
	for _, restart := range restartsOf(s) {
		program, _, _ := strings.Cut(restart.Name, "@")
		i := slices.IndexFunc(l.Rows, func(r row) bool { return r.Label == program })
		if i < 0 {
			i, l.Rows = len(l.Rows), append(l.Rows, row{Label: program, State: met})
		}
		b := c.bar(restart.At, restart.Back, "restart", restart.Name+" on "+restart.Node)
		l.Rows[i].Bars, l.Rows[i].Took = append(l.Rows[i].Bars, b), max(l.Rows[i].Took, b.Took)
	}
	return l
}

// stageRow has a bar for each time that a stage was waited for. It is labelled by the first unmet wait, or else the longest.
func (c *chart) stageRow(s result.Scenario, spans []result.Span) row {
	r := row{Label: string(spans[0].Stage), State: met}
	for _, span := range spans {
		state := stateWithin(s, span)
		b := c.bar(span.From, span.To, string(state), span.Detail)
		r.Bars = append(r.Bars, b)
		switch {
		case r.State != met:
		case state != met:
			r.State, r.Remark, r.Took = state, string(state), b.Took
		default:
			r.Took = max(r.Took, b.Took)
		}
	}
	return r
}

// stateWithin calls a span stuck only at the stage where its scenario failed.
func stateWithin(s result.Scenario, span result.Span) spanState {
	return stateOf(span, s.Result == result.Failed && span.Stage == s.Stage)
}

func (l lane) unmetRows() (n int) {
	for _, r := range l.Rows {
		if r.State != met {
			n++
		}
	}
	return n
}

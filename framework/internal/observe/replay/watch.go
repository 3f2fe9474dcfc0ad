package replay

import (
	"maps"
	"slices"

	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/observe/monitor"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/result"
)

// watch plays a watch's events to a new monitor. The tests of invariants that a suite had added stay as they were.
func (p player) watch(run *result.Run) {
	timeouts := wait.DefaultTimeouts(p.Traits)
	maps.Copy(timeouts, p.Watch.Timeouts)
	m := monitor.New(monitor.Settings{
		Platform: p.Platform, Traits: p.Traits, Timeouts: timeouts, MetalTimeouts: p.Watch.MetalTimeouts, WithoutAuthors: p.Schema < 2,
	})
	for i, event := range p.Events {
		if event.Note != nil {
			m.Note(event.At, *event.Note)
		} else {
			m.Apply(event.At, p.events[i])
		}
	}
	m.End()
	then := run.Scenarios
	run.Verdict, run.Unchecked = "", nil
	m.Fill(run, func(s string) string { return s }) // The recording holds nothing that was not cleaned.
	for _, earlier := range then {
		if !slices.ContainsFunc(run.Scenarios, func(s result.Scenario) bool { return s.ID == earlier.ID }) {
			run.Scenarios = append(run.Scenarios, earlier)
		}
	}
	conclusion.Decide(run)
}

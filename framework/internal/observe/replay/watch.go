package replay

import (
	"errors"
	"maps"
	"time"

	"github.com/nodelife/nodelife/framework/internal/observe/monitor"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/result"
)

// longestWatch keeps a damaged time from being ticked up to.
const longestWatch = 366 * 24 * time.Hour

// watch plays a watch's events to a new monitor. The tests of invariants that a suite had added stay as they were.
func (p player) watch(run *result.Run) error {
	timeouts := wait.DefaultTimeouts(p.Traits)
	maps.Copy(timeouts, p.Watch.Timeouts)
	m := monitor.New(monitor.Settings{Platform: p.Platform, Traits: p.Traits, Timeouts: timeouts})
	clock, end := run.Started, run.Started.Add(time.Duration(run.Seconds*float64(time.Second)))
	if run.Seconds < 0 || run.Seconds > longestWatch.Seconds() {
		return errors.New("damaged recording: the watch's duration cannot be right")
	}
	advance := func(to time.Time) {
		for ; clock.Before(to) && clock.Before(end); clock = clock.Add(monitor.Tick) {
			m.Advance(clock)
		}
	}
	for i, event := range p.Events {
		if advance(event.At); event.Note != nil {
			m.Note(event.At, *event.Note)
		} else {
			m.Apply(event.At, p.events[i], event.Listed)
		}
	}
	advance(end)
	m.End(end)
	then := run.Scenarios
	run.Verdict, run.Unchecked = "", nil
	m.Fill(run, func(s string) string { return s }) // The recording holds nothing that was not cleaned.
	run.Scenarios = append(run.Scenarios, then[min(len(then), len(run.Scenarios)):]...)
	run.Decide()
	return nil
}

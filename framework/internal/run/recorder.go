package run

import (
	"slices"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/ginkgo/v2/types"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// recorder prints what happens within one repeat of a scenario, and keeps it for the reports.
type recorder struct {
	printer  *console.Printer
	redactor text.Redactor
	// ownSpecs is true if each repeat is a Ginkgo spec, whose By calls are its steps.
	ownSpecs bool

	mu     sync.Mutex
	active bool
	once   result.Scenario
	// eventsSeen counts the spec's events that were looked at. Repeats share one spec.
	eventsSeen int
	announced  map[met]bool
}

type met struct {
	node  string
	stage stage.Stage
}

func (r *recorder) begin() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active, r.once, r.announced = true, result.Scenario{Runs: 1}, map[met]bool{}
	r.eventsSeen = len(r.specEvents())
}

func (r *recorder) specEvents() types.SpecEvents {
	if !r.ownSpecs {
		return nil
	}
	return ginkgo.CurrentSpecReport().SpecEvents
}

func (r *recorder) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.active = false
}

// within runs change if a repeat is under way, after any By that came before it.
// Ginkgo offers no hook for By, so the spec's events are read instead.
func (r *recorder) within(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.active {
		return
	}
	events := r.specEvents()
	for ; r.eventsSeen < len(events); r.eventsSeen++ {
		if event := events[r.eventsSeen]; event.SpecEventType == types.SpecEventByStart {
			r.addStep(event.TimelineLocation.Time, event.Message)
		}
	}
	change()
}

func (r *recorder) noticeSteps() { r.within(func() {}) }

func (r *recorder) Step(what string) { r.within(func() { r.addStep(time.Now(), what) }) }

func (r *recorder) addStep(at time.Time, what string) {
	r.once.Steps = append(r.once.Steps, result.Step{At: at.UTC(), Text: r.redactor.Clean(what)})
	r.printer.Timed(console.Plain, "%s", what)
	clear(r.announced)
}

func (r *recorder) soFar() (once result.Scenario) {
	r.within(func() { once = r.once })
	return once
}

func (r *recorder) Trigger(proof string) {
	r.within(func() {
		r.once.Trigger = r.redactor.Clean(proof)
		r.printer.Timed(console.Plain, "  trigger: %s", proof)
	})
}

func (r *recorder) Observe(observation string) {
	r.within(func() {
		r.once.Observations = append(r.once.Observations, r.redactor.Clean(observation))
		r.printer.Timed(console.Plain, "  %s", observation)
	})
}

// unchecked reports whether a repeat was under way to take the claim.
func (r *recorder) unchecked(claim string) (taken bool) {
	r.within(func() {
		if taken = true; !slices.Contains(r.once.Unchecked, claim) {
			r.once.Unchecked = append(r.once.Unchecked, claim)
			r.printer.Timed(console.Caution, "  unchecked: %s", claim)
		}
	})
	return taken
}

func (r *recorder) Met(node string, s stage.Stage, after time.Duration) {
	r.within(func() {
		// What held from the start is no news.
		if key := (met{node, s}); after > 50*time.Millisecond && !r.announced[key] {
			r.announced[key] = true
			r.printer.Timed(console.Good, "  ok   %-16s %s", s, text.Line(node))
		}
	})
}

func (r *recorder) Waiting(node, what string) { r.printer.Waiting(node, what) }

func (r *recorder) Ended(node string, rows []wait.Row) {
	r.printer.Waiting(node, "")
	r.within(func() {
		node = r.redactor.Clean(node)
		for _, row := range rows {
			span := result.Span{Node: node, Stage: row.Stage, From: row.From.UTC(), To: row.MetAt.UTC(), Met: row.Verdict.Met()}
			if !span.Met {
				span.To, span.Detail = time.Now().UTC(), r.redactor.Clean(row.Verdict.Cause)
			}
			repeated := span.Met && span.From.Equal(span.To) &&
				slices.ContainsFunc(r.once.Spans, func(s result.Span) bool { return s.Node == node && s.Stage == row.Stage })
			if !row.From.IsZero() && row.Verdict.Status != check.NotApplicable && !repeated {
				r.once.Spans = append(r.once.Spans, span)
			}
		}
	})
}

package run

import (
	"slices"
	"sync"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/attempt/driver"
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
	// waitEnded, if set, is called after each wait.
	waitEnded func()

	mu sync.Mutex
	// driver is nil unless a repeat is under way. stepsSeen counts its steps that are in the record.
	driver    driver.Driver
	stepsSeen int
	record    result.Scenario
	announced map[met]bool
}

type met struct {
	node  string
	stage stage.Stage
}

func (r *recorder) begin(d driver.Driver) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.driver, r.stepsSeen = d, 0
	r.record = result.Scenario{Runs: 1}
	r.announced = map[met]bool{}
}

// end returns all that was recorded.
func (r *recorder) end() (record result.Scenario) {
	r.within(func() { record, r.driver = r.record, nil })
	return record
}

// within runs change if a repeat is under way, after any step that was announced before it.
func (r *recorder) within(change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.driver == nil {
		return
	}
	for steps := r.driver.Steps(); r.stepsSeen < len(steps); r.stepsSeen++ {
		r.addStep(steps[r.stepsSeen].At, steps[r.stepsSeen].Text)
	}
	change()
}

// NoticeSteps prints the driver's new steps.
func (r *recorder) NoticeSteps() { r.within(func() {}) }

// Step announces a step of the runner's own.
func (r *recorder) Step(what string) { r.within(func() { r.addStep(time.Now(), what) }) }

func (r *recorder) addStep(at time.Time, what string) {
	r.record.Steps = append(r.record.Steps, result.Step{At: at.UTC(), Text: r.redactor.Clean(what)})
	r.printer.Timed(console.Plain, "%s", what)
	clear(r.announced)
}

func (r *recorder) soFar() (record result.Scenario) {
	r.within(func() { record = r.record })
	return record
}

func (r *recorder) Trigger(proof string) {
	r.within(func() {
		r.record.Trigger = r.redactor.Clean(proof)
		r.printer.Timed(console.Plain, "  trigger: %s", proof)
	})
}

func (r *recorder) Observe(observation string) {
	r.within(func() {
		r.record.Observations = append(r.record.Observations, r.redactor.Clean(observation))
		r.printer.Timed(console.Plain, "  %s", observation)
	})
}

// unchecked reports whether a repeat was under way to take the claim.
func (r *recorder) unchecked(claim string) (taken bool) {
	r.within(func() {
		taken = true
		if !slices.Contains(r.record.Unchecked, claim) {
			r.record.Unchecked = append(r.record.Unchecked, claim)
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
	if r.waitEnded != nil {
		r.waitEnded()
	}
	r.within(func() {
		node = r.redactor.Clean(node)
		for _, row := range rows {
			span := result.Span{Node: node, Stage: row.Stage, From: row.From.UTC(), To: row.MetAt.UTC(), Met: row.Verdict.Met()}
			if !span.Met {
				span.To, span.Detail = time.Now().UTC(), r.redactor.Clean(row.Verdict.Cause)
			}
			repeated := span.Met && span.From.Equal(span.To) &&
				slices.ContainsFunc(r.record.Spans, func(s result.Span) bool { return s.Node == node && s.Stage == row.Stage })
			if !row.From.IsZero() && row.Verdict.Status != check.NotApplicable && !repeated {
				r.record.Spans = append(r.record.Spans, span)
			}
		}
	})
}

package run

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"time"

	"github.com/nodelife/nodelife/framework/internal/attempt/driver"
	"github.com/nodelife/nodelife/framework/internal/diagnose/evidence"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/result"
)

// This file has the bookkeeping around the six steps of life.go.

func newLife(in *lane, of *series, number int, d driver.Driver) *life {
	title, folder := of.scenario.ID, of.folder()
	interruptions := in.options.Interrupt.Exactly
	if of.search != nil {
		interruptions, _ = of.search.Next()
		title = fmt.Sprintf("%s (%s)", title, cmp.Or(interruptions.String(), "undisturbed"))
	} else if in.options.Repeat > 1 {
		title = fmt.Sprintf("%s (%d of %d)", title, number, in.options.Repeat)
	}
	if in.options.MostRepeats() > 1 {
		folder = path.Join(folder, strconv.Itoa(number))
	}
	collector := &evidence.Collector{
		Started:     time.Now(),
		Client:      in.client,
		Redactor:    in.runner.session.Redactor,
		ArtifactDir: in.runner.session.Artifacts,
		Subfolder:   folder,
	}
	return &life{lane: in, series: of, driver: d, number: number, title: title, collector: collector, interruptions: interruptions}
}

func (l *life) open() { l.lane.client.Recorder.During(l.series.scenario.ID) }

func (l *life) printHeading() {
	l.lane.printer.Line(console.Heading, "\n%s: %s", l.title, l.series.scenario.Claim)
}

// recordOutcome makes the repeat's record from what has been recorded so far, and from the error that it ended in.
func (l *life) recordOutcome(err error) {
	l.collector.Timeline()
	record := l.lane.recorder.soFar()
	record.Interrupt = l.restartsMade()
	l.record = l.lane.runner.withOutcome(l.series.scenario, record, err, l.collector)
	l.noteTrial()
	l.lane.runner.haltToKeep(l.record)
}

// publish prints the result so far, and writes it to the reports.
func (l *life) publish() {
	s := l.series
	l.lane.runner.storeUnlessRerun(s, tally(s.record, worse(s.decided, l.record), l.record))
	l.announce()
}

// announce prints the repeat's result. A skip by the preflight is left to the summary, which has one line for all of its kind.
func (l *life) announce() {
	if l.attempt == nil {
		if l.record.Result == result.Skipped {
			return
		}
		l.printHeading()
	}
	if l.record.Result == result.Passed && l.record.Runs == 0 {
		l.lane.printer.Line(console.Caution, "%s missed its point, and does not count", l.title)
	} else {
		l.lane.printer.Announce(l.title, l.record)
	}
	l.announced = l.record.Result
}

// close completes the record, and counts the repeat.
func (l *life) close() result.Scenario {
	if l.attempt != nil {
		l.attempt.Release(l.passed())
		// Cleanup and the invariants have added to the record since the result was decided.
		recorded := l.lane.recorder.end()
		l.record.Steps, l.record.Spans = recorded.Steps, recorded.Spans
		l.record.Observations, l.record.Unchecked = recorded.Observations, recorded.Unchecked
		l.record = l.lane.runner.requireBugChecked(l.series.scenario, l.record)
		l.noteTrial()
		l.discountMisses()
	}
	if l.announced != l.record.Result {
		l.announce()
	}
	l.lane.client.Recorder.During("")
	last := l.repeatsLeft() == 0
	if l.series.search != nil {
		last = l.teachSearch()
	}
	l.lane.runner.count(l.series, l.record, last)
	return l.record
}

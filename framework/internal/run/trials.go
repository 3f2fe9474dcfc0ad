package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/result"
)

// This file has what --interrupt adds to the bookkeeping of a repeat and of a series.

// restartsMade is the value of --interrupt for the restarts that the repeat has come to, since only those can be why it failed.
func (l *life) restartsMade() string {
	if l.attempt == nil {
		return ""
	}
	var names []string
	records, _ := l.attempt.Interruptions()
	for _, each := range records {
		if !each.At.IsZero() {
			names = append(names, each.Name)
		}
	}
	return cmp.Or(strings.Join(names, ","), l.interruptions.String())
}

// noteTrial puts what has become of the repeat's interruptions into its record.
func (l *life) noteTrial() {
	if !l.lane.options.Interrupted() {
		return
	}
	records, _ := l.attempt.Interruptions()
	for i := range records {
		records[i].Missed = l.lane.runner.session.Redactor.Clean(records[i].Missed)
	}
	l.record.Trials = []result.Trial{{
		Interrupt: l.interruptions.String(), Interruptions: records,
		Result: l.record.Result, Stage: l.record.Stage, Code: l.record.Code,
	}}
}

// discountMisses takes the pass from a repeat whose interruptions did not land in time.
// Where the user named them, that is "could not test". A search goes on, and counts the repeat only if one has landed.
func (l *life) discountMisses() {
	if !l.passed() || len(l.interruptions) == 0 {
		return
	}
	var misses []string
	for _, each := range l.record.Trials[0].Interruptions {
		if each.Missed != "" {
			misses = append(misses, each.Name+": "+each.Missed)
		}
	}
	switch {
	case len(misses) == 0:
	case l.series.search == nil:
		l.record.Result, l.record.Code = result.Inconclusive, missedItsPoint.Code
		l.record.Message = missedItsPoint.Cause + "\n\n  " + strings.Join(misses, "\n  ")
	case len(misses) == len(l.interruptions):
		l.record.Runs = 0
	}
}

var missedItsPoint = check.NewFault("interruption-missed", "an interruption did not land at its point")

// teachSearch gives the search the repeat's outcome, and reports whether that was its last repeat.
func (l *life) teachSearch() (last bool) {
	s := l.series
	outcome := interrupt.Outcome{Passed: l.passed()}
	if l.record.Result == result.Failed {
		outcome.Failure = fmt.Sprint(l.record.Stage, l.record.Code, l.record.Cause)
	}
	if l.attempt != nil {
		_, outcome.Passages = l.attempt.Interruptions()
		outcome.Missed = !slices.ContainsFunc(l.record.Trials[0].Interruptions, func(i result.Interruption) bool { return i.Missed == "" })
	}
	if s.search.Learn(outcome) {
		witness := l.record
		s.decided = &witness
	}
	_, more := s.search.Next()
	return !more
}

// concludeSearch lists the points at which no repeat has landed its restart, and says how a random failure was reduced.
func concludeSearch(record result.Scenario, search *interrupt.Search) result.Scenario {
	landed := map[string]bool{}
	var missed []result.Interruption
	for _, trial := range record.Trials {
		for _, each := range trial.Interruptions {
			if each.Missed == "" {
				landed[each.Name] = true
			} else if trial.Result == result.Passed {
				same := func(earlier result.Interruption) bool { return earlier.Name == each.Name }
				missed = append(slices.DeleteFunc(missed, same), each)
			}
		}
	}
	for _, each := range missed {
		if !landed[each.Name] {
			claim := conclusion.Unchecked{
				Stage: interrupt.StageOf(each.Name), Claim: "whether it passes with " + each.Name, Why: each.Missed,
			}
			record.Unchecked = append(slices.Clip(record.Unchecked), claim.String())
		}
	}
	if record.Result == result.Passed && len(landed) == 0 {
		record.Result, record.Code, record.Message = result.Inconclusive, missedItsPoint.Code, "no interruption landed at its point"
	}
	if record.Reduced = search.Reduced(); record.Reduced != "" {
		record.Message += fmt.Sprintf("\n  %-10s %s", "reduced", record.Reduced)
	}
	return record
}

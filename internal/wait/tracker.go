package wait

import (
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/judge"
)

// Row is one stage's standing within a wait.
type Row struct {
	Stage   stage.Stage
	Verdict judge.Verdict
	// From is when it first was the one waited for; MetAt when it last came to hold.
	From, MetAt time.Time

	// unknown is kept apart from spent, so that the product is blamed only after a whole budget of its own.
	spent, hopeless, unknown time.Duration
}

// tracker decides when a wait is over. It reads no clock, so its rules can be tested exactly.
type tracker struct {
	budgets Budgets
	settle  time.Duration

	rows       []Row
	started    time.Time
	lastChange time.Time
	// current indexes the row that is being waited for, or is -1 while all hold.
	current int
	held    time.Duration
}

type outcome int

const (
	undecided outcome = iota
	passed
	failed
)

func newTracker(checks []judge.Check, budgets Budgets, settle time.Duration, now time.Time) *tracker {
	t := &tracker{budgets: budgets, settle: settle, started: now, lastChange: now}
	for _, check := range checks {
		t.rows = append(t.rows, Row{Stage: check.Stage})
	}
	return t
}

// charge books time that passed with the API in sight.
func (t *tracker) charge(elapsed time.Duration) {
	if t.current < 0 {
		t.held += elapsed
		return
	}
	row := &t.rows[t.current]
	switch {
	case row.Verdict.Patient:
	case row.Verdict.Status == judge.Unknown:
		row.unknown += elapsed
	case row.Verdict.Status == judge.Hopeless:
		row.spent, row.hopeless = row.spent+elapsed, row.hopeless+elapsed
	default:
		row.spent += elapsed
	}
}

// update takes the latest verdicts, and returns the rows that have just come to hold.
func (t *tracker) update(verdicts []judge.Verdict, now time.Time) (met []Row) {
	for i, verdict := range verdicts {
		row := &t.rows[i]
		before := row.Verdict
		row.Verdict = verdict
		if verdict.Status != before.Status || verdict.Cause != before.Cause {
			t.lastChange = now
		}
		if verdict.Status != judge.Hopeless {
			row.hopeless = 0
		}
		if verdict.Met() && !before.Met() {
			row.MetAt = now
			if row.From.IsZero() {
				row.From = now
			}
		}
		if verdict.Status == judge.Holds && before.Status != judge.Holds {
			met = append(met, *row)
		}
	}
	if t.current = t.blame(); t.current >= 0 {
		t.held = 0
		if row := &t.rows[t.current]; row.From.IsZero() {
			row.From = now
		}
	}
	return met
}

// blame picks the first unmet stage. One that can never hold goes first, as the wait is over;
// one that cannot be seen goes last, as another stage may well be the reason.
func (t *tracker) blame() int {
	for _, among := range [][]judge.Status{{judge.Terminal}, {judge.Waiting, judge.Hopeless}, {judge.Unknown}} {
		if i := slices.IndexFunc(t.rows, func(row Row) bool { return slices.Contains(among, row.Verdict.Status) }); i >= 0 {
			return i
		}
	}
	return -1
}

// decide returns the outcome, and while there is none, how soon time alone will bring one.
func (t *tracker) decide() (outcome, time.Duration) {
	if t.current < 0 {
		if t.held >= t.settle {
			return passed, 0
		}
		return undecided, t.settle - t.held
	}
	row := t.rows[t.current]
	left := t.budgets[row.Stage] - row.spent
	switch row.Verdict.Status {
	case judge.Terminal:
		left = 0
	case judge.Unknown:
		left = t.budgets[row.Stage] - row.unknown
	case judge.Hopeless:
		left = min(left, t.budgets.Grace(row.Stage)-row.hopeless)
	}
	if left <= 0 {
		return failed, 0
	}
	return undecided, left
}

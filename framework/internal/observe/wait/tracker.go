package wait

import (
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/stage"
)

// Row is one stage's standing within a wait.
type Row struct {
	Stage   stage.Stage
	Verdict check.Verdict
	// From is when it first was the one waited for; MetAt when it last came to hold.
	From, MetAt time.Time

	// unknown is kept apart from spent, so that the product is blamed only after a whole timeout of its own.
	spent, blocked, unknown time.Duration
	// borrowed is the time that was charged to the stages which a verdict spans, and so not to spent.
	borrowed time.Duration
}

// tracker decides when a wait is over. It reads no clock, so its rules can be tested exactly.
type tracker struct {
	timeouts Timeouts
	settle   time.Duration

	rows       []Row
	started    time.Time
	lastChange time.Time
	// current indexes the row that is being waited for, or is -1 while all hold.
	current int
	held    time.Duration
	// recovering is how much longer the cluster's controllers may take to find the API after an outage. It uses up no grace.
	recovering time.Duration
}

type outcome int

const (
	undecided outcome = iota
	passed
	failed
)

func newTracker(checks []check.Check, timeouts Timeouts, settle time.Duration, now time.Time) *tracker {
	t := &tracker{timeouts: timeouts, settle: settle, started: now, lastChange: now}
	for _, stageCheck := range checks {
		t.rows = append(t.rows, Row{Stage: stageCheck.Stage})
	}
	return t
}

// charge books time that passed while the API was reachable.
func (t *tracker) charge(elapsed time.Duration) {
	excused := min(elapsed, t.recovering)
	t.recovering -= excused
	if t.current < 0 {
		t.held += elapsed
		return
	}
	row := &t.rows[t.current]
	switch {
	case row.Verdict.Patient:
	case row.Verdict.Status == check.Unknown:
		row.unknown += elapsed
	case row.Verdict.Status == check.Blocked:
		row.spent += elapsed
		row.blocked += elapsed - excused
	default:
		borrowed := min(elapsed, t.leftToBorrow(*row))
		row.borrowed += borrowed
		row.spent += elapsed - borrowed
	}
}

// leftToBorrow is used before a stage's own time, so that what follows a slow reboot still has all of that.
func (t *tracker) leftToBorrow(row Row) time.Duration {
	return max(0, t.timeouts.spanned(row.Verdict)-row.borrowed)
}

// update takes the latest verdicts, and returns the rows that have just come to hold.
func (t *tracker) update(verdicts []check.Verdict, now time.Time) (met []Row) {
	for i, verdict := range verdicts {
		row := &t.rows[i]
		before := row.Verdict
		row.Verdict = verdict
		if verdict.Status != before.Status || verdict.Cause != before.Cause {
			t.lastChange = now
		}
		if verdict.Status != check.Blocked {
			row.blocked = 0
		}
		if verdict.Met() && !before.Met() {
			row.MetAt = now
			if row.From.IsZero() {
				row.From = now
			}
		}
		if verdict.Status == check.Holds && before.Status != check.Holds {
			met = append(met, *row)
		}
	}
	t.current = t.blame()
	if t.current >= 0 {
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
	for _, among := range [][]check.Status{{check.Terminal}, {check.Waiting, check.Blocked}, {check.Unknown}} {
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
	left := t.timeouts[row.Stage] - row.spent
	switch row.Verdict.Status {
	case check.Terminal:
		left = 0
	case check.Unknown:
		left = t.timeouts[row.Stage] - row.unknown
	case check.Blocked:
		left = min(left, t.timeouts.Grace(row.Stage)-row.blocked+t.recovering)
	default:
		left += t.leftToBorrow(row)
	}
	if left <= 0 {
		return failed, 0
	}
	return undecided, left
}

package wait

import (
	"cmp"
	"errors"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/released"
	"github.com/nodelife/nodelife/framework/state"
)

// ErrUndecided is how a recorded wait ends that would have gone on.
var ErrUndecided = errors.New("the wait would have gone on, and the recording ends")

// lateness is how long after a timeout a run on a busy machine may look, and find that the stage holds after all.
const lateness = 5 * time.Second

// Again judges a recorded wait with today's stages. It returns nil, a [*Failure] or [ErrUndecided].
// At returns the host as it was at a frame, within the cluster of that moment; the frames come in order.
func Again(w *recording.Wait, at func(recording.Frame) state.Host) error {
	if len(w.Frames) == 0 {
		return ErrUndecided
	}
	checks := make([]check.Check, len(w.Checks))
	for i, c := range w.Checks {
		switch c.Origin {
		case check.Own:
			checks[i] = check.Check{Stage: c.Stage} // Its verdicts are played back.
		case check.Strict:
			checks[i] = check.Strictly(c.Stage)[0]
		default:
			checks[i] = check.Of(c.Stage)[0]
		}
	}
	track := newTracker(checks, w.Timeouts, w.Settle, w.Frames[0].Clock)
	var seen state.Observations
	var own []recording.Verdict
	result := undecided
	var host state.Host
	for i, frame := range w.Frames {
		// Today's timeout may end between two frames, where the run had no reason to look.
		late := min(frame.Charged, lateness)
		track.charge(frame.Charged - late)
		result, _ = track.decide()
		if i > 0 && result == failed && !frame.Stale && !w.Frames[i-1].Stale {
			return newFailure(host, track, frame.Clock)
		}
		track.charge(late)
		track.recovering = frame.Recovering
		if frame.Seen != nil {
			seen = *frame.Seen
		}
		if frame.Verdicts != nil {
			own = frame.Verdicts
		}
		verdicts, next := make([]check.Verdict, len(checks)), 0
		host = at(frame)
		host.Seen = seen
		for i, c := range checks {
			if c.Judge != nil {
				verdicts[i] = c.Judge(host)
				continue
			}
			v := own[next]
			verdicts[i] = check.Verdict{
				Status: v.Status, Code: cmp.Or(v.Code, released.Code(v.Cause)), Cause: v.Cause, Details: v.Details,
				Inconclusive: v.Inconclusive, Patient: v.Patient, Spans: v.Spans,
			}
			next++
		}
		host.Cluster = nil
		track.update(verdicts, frame.Clock)
		result, _ = track.decide()
		if result == failed && !frame.Stale {
			return newFailure(host, track, frame.Clock)
		}
	}
	if result != passed {
		return ErrUndecided
	}
	return nil
}

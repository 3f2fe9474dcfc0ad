package wait

import (
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/state"
)

// Stepped is a wait that its caller moves on, for a monitor that follows hundreds of hosts by a clock of its own.
type Stepped struct {
	checks []check.Check
	track  *tracker
	metal  Timeouts
}

// NewStepped starts a wait. It has no probes, and does not settle. For metal, see [Timeouts.For].
func NewStepped(checks []check.Check, timeouts, metal Timeouts, now time.Time) *Stepped {
	return &Stepped{checks, newTracker(checks, timeouts, 0, now), metal}
}

// Recovering says for how long after the last step the cluster's controllers may still be cut off by an outage that has ended.
func (s *Stepped) Recovering(left time.Duration) { s.track.recovering = max(0, left) }

// Step charges the time since the last step and judges the host. A wait that has failed can still be stepped, and may yet hold.
func (s *Stepped) Step(host state.Host, now time.Time, charged time.Duration) (holds bool, failure *Failure) {
	verdicts := make([]check.Verdict, len(s.checks))
	for i, each := range s.checks {
		verdicts[i] = each.Judge(host)
	}
	s.track.timeouts = s.track.timeouts.For(host, s.metal)
	s.track.charge(charged)
	s.track.update(verdicts, now)
	result, _ := s.track.decide()
	if result == failed {
		host.Cluster = nil
		return false, newFailure(host, s.track, now)
	}
	return result == passed, nil
}

// Rows returns how each stage stands.
func (s *Stepped) Rows() []Row { return s.track.rows }

// Status says what the wait is held up by.
func (s *Stepped) Status() string { return s.track.status() }

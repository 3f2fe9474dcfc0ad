package monitor

import (
	"fmt"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// episode is one host on its way in, out, or through a disruption.
type episode struct {
	// what names it, as in "the join".
	what string
	// test is the one whose spans show it, and which a failure goes to unless its stage says otherwise.
	test   test
	target state.Target
	began  time.Time
	wait   *wait.Stepped
	// host is its latest name.
	host string
	// excuse, if set, says why a failure is not the product's. The episode is then only shown.
	excuse string
	// stuck is true once it has been reported. It is still followed, to show when it ends.
	stuck bool
}

func (m *Monitor) newEpisode(what string, t test, host string, target state.Target, checks []check.Check) *episode {
	stepped := wait.NewStepped(checks, m.Timeouts, m.MetalTimeouts, m.now)
	return &episode{what: what, test: t, host: host, target: target, began: m.now, wait: stepped}
}

// step judges an episode's host, and reports whether the episode is over.
func (m *Monitor) step(e *episode, charged time.Duration) (over bool) {
	host := m.cluster.Find(e.target)
	if host.Name != "" && (host.Node != nil || e.test == joins) {
		e.host = host.Name
	}
	host.Name = e.host
	charged = min(charged, m.now.Sub(e.began))
	e.wait.Recovering(m.recovered.Sub(m.now) + charged)
	over, failure := e.wait.Step(host, m.now, charged)
	if failure == nil || e.stuck {
		return over
	}
	e.stuck = true
	blamed := e.test
	switch changing := e.test == updates || e.test == staysReady; {
	case changing && host.Node != nil && failure.Stage == stage.Identity:
		blamed = keepsIdentity
	case changing && (e.test != updates || host.Node == nil || failure.Stage == stage.Boot || failure.Stage == stage.Ready):
		blamed = comesBack
	}
	switch {
	case e.excuse != "":
		m.observe(blamed, "%s is stuck at %s, which is no finding as %s: %s", e.host, failure.Stage, e.excuse, failure.Cause)
	case failure.Inconclusive && e.test == rollsOut:
		m.cannotTell(blamed, check.NewFault(failure.Code, failure.Cause), strings.Join(failure.Details, "; "))
	case failure.Inconclusive:
		m.leaveUnchecked(blamed, failure.Stage, fmt.Sprintf("how %s of %s would end", e.what, e.host), failure.Cause)
	default:
		m.fail(blamed, failure)
	}
	return false
}

// end shows an episode that is over or has been cut short.
func (m *Monitor) end(e *episode) {
	m.draw(e.test, m.spansOf(e))
	if e.excuse == "" && e.holds() {
		m.judged(e.test)
		m.say(result.Passed, "%s: %s took %s", e.host, e.what, wait.Clock(m.now.Sub(e.began)))
	}
}

// cutShort ends an episode that was overtaken, so that nobody will know how it would have ended.
func (m *Monitor) cutShort(e *episode, why string) {
	if !e.stuck && e.excuse == "" && !e.holds() {
		m.leaveUnchecked(e.test, e.heldAt(), fmt.Sprintf("how %s of %s would end", e.what, e.host), why)
	}
	m.end(e)
}

func (e *episode) holds() bool { return e.heldAt() == "" }

func (e *episode) heldAt() stage.Stage { return e.held().Stage }

// held returns the first stage that is unmet, or a blank row.
func (e *episode) held() wait.Row {
	for _, row := range e.wait.Rows() {
		if !row.Verdict.Met() {
			return row
		}
	}
	return wait.Row{}
}

// spansOf has a span for each stage that took time.
func (m *Monitor) spansOf(e *episode) (spans []result.Span) {
	for _, row := range e.wait.Rows() {
		span := result.Span{
			Node:   e.host,
			Stage:  row.Stage,
			From:   row.From.UTC(),
			To:     row.MetAt.UTC(),
			Met:    row.Verdict.Met(),
			Detail: e.what,
		}
		if !span.Met {
			span.To, span.Detail = m.now.UTC(), e.what+": "+row.Verdict.Cause
		}
		if !row.From.IsZero() && span.To.After(span.From) {
			spans = append(spans, span)
		}
	}
	return spans
}

// adapt makes a check whose unmet verdicts pass through adjust.
func adapt(c check.Check, adjust func(state.Host, check.Verdict) check.Verdict) check.Check {
	return check.Check{Stage: c.Stage, Judge: func(host state.Host) check.Verdict {
		v := c.Judge(host)
		if v.Met() {
			return v
		}
		return adjust(host, v)
	}}
}

// ofMember returns a stage as a watch judges it. The stage is met for a node that somebody keeps cordoned on purpose,
// or that only awaits its turn in a rollout.
func ofMember(s stage.Stage) check.Check {
	return adapt(check.Strictly(s)[0], func(host state.Host, v check.Verdict) check.Verdict {
		cordoned := s == stage.Ready && host.Node != nil && state.IsReady(host.Node) && cordonedOnPurpose(host.Node)
		if cordoned || v.Queued {
			return check.Met()
		}
		return v
	})
}

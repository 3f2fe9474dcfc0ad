package wait

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func TestAProbedStageMustHoldThroughTheSettlingTime(t *testing.T) {
	const s, look = time.Second, 3 * time.Second
	for name, c := range map[string]struct {
		settle, breaks, heals time.Duration
		fails                 bool
		took                  time.Duration
	}{
		"it holds":                     {settle: 60 * s, breaks: time.Hour, took: look + 60*s + look},
		"it breaks in the last second": {settle: 60 * s, breaks: look + 59*s, heals: time.Hour, fails: true, took: look + 60*s + look},
		"it breaks for a while":        {settle: 60 * s, breaks: 20 * s, heals: 40 * s, fails: true, took: look + 30*s + look},
		"nothing is to settle":         {breaks: s, heals: time.Hour, took: look},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, start := NewWithT(t), time.Now()
				status := check.Unknown
				judge := func(state.Host) check.Verdict { return check.Verdict{Status: status} }
				stageCheck := check.Check{Stage: stage.ServiceNetwork, Judge: judge}
				probe := Probe{Run: func(ctx context.Context, report Report, pace *Pace) {
					for again := true; again; again = pace.Next(ctx, nil) {
						pace.Look(func() {
							found := check.Holds
							if now := time.Since(start); now >= c.breaks && now < c.heals {
								found = check.Terminal
							}
							time.Sleep(look)
							report(func(*state.Observations) { status = found })
						})
					}
				}}
				waiter := Waiter{Timeline: timeline.New(state.New("")), Timeouts: DefaultTimeouts(platform.Traits{})}
				_, err := waiter.Await(t.Context(), Request{Checks: []check.Check{stageCheck}, Probes: []Probe{probe}, Settle: c.settle})
				g.Expect(err != nil).To(Equal(c.fails), "%v", err)
				g.Expect(time.Since(start)).To(Equal(c.took))
			})
		})
	}
}

func TestPatientTimeIsNotCharged(t *testing.T) {
	track := newTracker(check.Strictly(stage.Drain), Timeouts{stage.Drain: time.Minute}, 0, time.Now())
	for _, patient := range []bool{true, false} {
		track.update([]check.Verdict{{Status: check.Waiting, Patient: patient}}, time.Now())
		track.charge(time.Hour)
		if outcome, _ := track.decide(); (outcome == failed) == patient {
			t.Errorf("with Patient %t the outcome is %d", patient, outcome)
		}
	}
}

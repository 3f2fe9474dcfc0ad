package wait

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// event changes how a stage is judged, or with no stage, whether the API is in sight.
type event struct {
	at     time.Duration
	stage  stage.Stage
	status check.Status
	cutOff bool
}

// play runs a wait for ready and serving-csr in virtual time, with real timeouts and a minute to settle.
func play(t *testing.T, events ...event) (took time.Duration, err error) {
	synctest.Test(t, func(t *testing.T) {
		line := timeline.New(state.New(configv1.AWSPlatformType))
		statuses := map[stage.Stage]check.Status{}
		var checks []check.Check
		for _, s := range []stage.Stage{stage.Ready, stage.ServingCSR} {
			checks = append(checks, check.Check{Stage: s, Judge: func(state.Host) check.Verdict {
				return check.Verdict{Status: statuses[s], Cause: "the cause", Details: []string{"a detail\x1b[2J"}}
			}})
		}
		for _, e := range events {
			defer time.AfterFunc(e.at, func() {
				if e.stage == "" {
					line.SetWatching("Node", !e.cutOff)
				} else {
					line.Update(func(*state.Cluster) { statuses[e.stage] = e.status })
				}
			}).Stop()
		}
		start := time.Now()
		waiter := Waiter{Timeline: line, Timeouts: DefaultTimeouts(platform.Traits{})}
		_, err = waiter.Await(t.Context(), Request{Target: state.Named("worker-0"), Checks: checks, Settle: time.Minute})
		took = time.Since(start)
	})
	return took, err
}

func TestWhenAWaitEnds(t *testing.T) {
	const m = time.Minute
	ready := func(at time.Duration, status check.Status) event {
		return event{at: at, stage: stage.Ready, status: status}
	}
	csr := func(at time.Duration, status check.Status) event {
		return event{at: at, stage: stage.ServingCSR, status: status}
	}
	for name, c := range map[string]struct {
		events       []event
		took         time.Duration
		stuck        stage.Stage
		inconclusive bool
	}{
		"it passes as soon as all have held for the settling time": {
			events: []event{csr(m, check.Holds), ready(2*m, check.Holds)},
			took:   3 * m,
		},
		"a relapse restarts the settling time": {
			events: []event{csr(0, check.Holds), ready(m, check.Holds), ready(m+m/2, check.Waiting), ready(4*m, check.Holds)}, took: 5 * m,
		},
		"the first unmet stage is named":     {took: 10 * m, stuck: stage.Ready},
		"each stage gets a budget to itself": {events: []event{ready(9*m, check.Holds)}, took: 19 * m, stuck: stage.ServingCSR},
		"flapping does not refill a budget": {
			events: []event{csr(0, check.Holds), ready(9*m, check.Holds), ready(9*m+m/2, check.Waiting)},
			took:   10*m + m/2,
			stuck:  stage.Ready,
		},
		"a terminal state ends it at once, at its own stage": {events: []event{csr(m, check.Terminal)}, took: m, stuck: stage.ServingCSR},
		"a hopeless state ends it after the grace": {
			events: []event{ready(0, check.Holds), csr(m, check.Blocked)},
			took:   3 * m,
			stuck:  stage.ServingCSR,
		},
		"a hopeless state that comes right is forgiven": {
			events: []event{
				ready(0, check.Holds),
				csr(0, check.Blocked),
				csr(m, check.Waiting),
				csr(2*m, check.Blocked),
				csr(3*m+m/2, check.Holds),
			},
			took: 4*m + m/2,
		},
		"what cannot be seen is inconclusive": {
			events:       []event{ready(0, check.Holds), csr(0, check.Unknown)},
			took:         10 * m,
			stuck:        stage.ServingCSR,
			inconclusive: true,
		},
		"time that was somebody else's is not the product's": {
			events: []event{csr(0, check.Holds), ready(0, check.Unknown), ready(9*m, check.Waiting)}, took: 19 * m, stuck: stage.Ready,
		},
		"a real fault outranks what is not seen": {events: []event{ready(0, check.Unknown)}, took: 10 * m, stuck: stage.ServingCSR},
		"an outage is not charged to the stage":  {events: []event{{at: m, cutOff: true}, {at: 8 * m}}, took: 17 * m, stuck: stage.Ready},
		"an outage does not count as settling in": {
			events: []event{ready(0, check.Holds), csr(0, check.Holds), {at: m / 2, cutOff: true}, {at: 5 * m}},
			took:   5*m + m/2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			took, err := play(t, c.events...)
			var got Failure
			if failure, ok := errors.AsType[*Failure](err); ok {
				got = *failure
			} else if err != nil {
				t.Fatal(err)
			}
			if took != c.took || got.Stage != c.stuck || got.Inconclusive != c.inconclusive {
				t.Errorf("ended after %s with %v; want %s, stuck at %q", took, err, c.took, c.stuck)
			}
		})
	}
}

func TestALastingOutageBlamesNoStage(t *testing.T) {
	took, err := play(t, event{at: time.Minute, cutOff: true})
	if _, blamed := errors.AsType[*Failure](err); blamed || err == nil || took != 11*time.Minute {
		t.Errorf("ended after %s with %v", took, err)
	}
}

func TestTheMessage(t *testing.T) {
	_, err := play(t,
		event{at: 221 * time.Second, stage: stage.Ready, status: check.Holds},
		event{at: 5 * time.Minute, stage: stage.ServingCSR, status: check.Blocked})
	const want = `node stuck at serving-csr: the cause

  worker-0, last change 2m00s ago
    ok     ready            +3m41s
    STUCK  serving-csr      a detail\x1b[2J`
	if err == nil || err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
}

func TestMergeNamesTheFirstNodeAtFaultAndListsAll(t *testing.T) {
	failure := func(node string, inconclusive bool) error {
		return &Failure{Node: node, Inconclusive: inconclusive, hosts: []stuckHost{{table: node + "\n"}}}
	}
	errs := []error{nil, failure("c", false), context.Canceled, failure("a", true), failure("b", false)}
	merged, _ := errors.AsType[*Failure](Merge(errs))
	if merged == nil || merged.Node != "b" || merged.Inconclusive || !strings.HasSuffix(merged.Error(), "b\nc\n\ncould not judge : \n\na") {
		t.Errorf("got %+v", merged)
	}
	if err := Merge([]error{nil, context.Canceled}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTimeoutsAsAFlag(t *testing.T) {
	timeouts := TimeoutFlag{Timeouts: Timeouts{}, Added: []check.Definition{{Check: check.Check{Stage: "gpu"}}}}
	if err := timeouts.Set("gpu=2s,ready=90s, boot=1h"); err != nil || timeouts.String() != "boot=1h0m0s,ready=1m30s,gpu=2s" {
		t.Errorf("got %s, %v", timeouts, err)
	}
	for value, want := range map[string]string{
		"30m":      "STAGE=DURATION",
		"redy=1m":  "unknown stage",
		"ready=0s": "positive",
		"ready=5":  "positive",
	} {
		if err := timeouts.Set(value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

func TestAnOutagesAftermathUsesNoGrace(t *testing.T) {
	const m, s = time.Minute, time.Second
	blocked := []event{{stage: stage.ServingCSR, status: check.Holds}, {stage: stage.Ready, status: check.Blocked}}
	outage := func(from, to time.Duration) []event { return []event{{at: from, cutOff: true}, {at: to}} }
	for name, c := range map[string]struct {
		events []event
		took   time.Duration
		passes bool
	}{
		"the controller returns late": {
			events: append(outage(m, m+12*s), event{at: 4 * m, stage: stage.Ready, status: check.Holds}), took: 5 * m, passes: true,
		},
		"it never acts":                {events: outage(m, m+12*s), took: 4*m + 12*s},
		"a watch that is only renewed": {events: outage(m, m+s), took: 2*m + s},
		"the stage's timeout still runs": {
			events: slices.Concat(outage(m, 2*m), outage(4*m, 5*m), outage(7*m, 8*m), outage(10*m, 11*m), outage(13*m, 14*m)),
			took:   15 * m,
		},
	} {
		t.Run(name, func(t *testing.T) {
			took, err := play(t, append(c.events, blocked...)...)
			if took != c.took || (err == nil) != c.passes {
				t.Errorf("ended after %s with %v; want %s", took, err, c.took)
			}
		})
	}
}

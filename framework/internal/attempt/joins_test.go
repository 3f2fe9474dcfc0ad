package attempt

import (
	"testing"

	"github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
)

func TestWhenAJoinIsHopeless(t *testing.T) {
	type event func(*Attempt)
	fails := func(join Join, cause string, wrap func(error) error) event {
		return func(a *Attempt) {
			failure := &wait.Failure{Stage: stage.ClientCSR, Cause: cause}
			a.NoteJoin(join, check.Healthy(), failure)
			a.CountJoin(wrap(failure))
		}
	}
	asItIs := func(err error) error { return err }
	inSetup := func(err error) error { return &Setup{"get a worker", err} }
	passes := func(join Join, checks []check.Check) event { return func(a *Attempt) { a.NoteJoin(join, checks, nil) } }
	tested := fails(Join{}, "unapproved", asItIs)
	taken := fails(Join{}, "unapproved", inSetup)
	special := fails(Join{Special: true}, "unapproved", asItIs)
	excused := fails(Join{}, "unapproved", func(err error) error { return &Interference{Err: err} })

	for name, test := range map[string]struct {
		events   []event
		testsAt  []stage.Stage
		hopeless bool
	}{
		"one failure":                   {events: []event{tested}},
		"two":                           {events: []event{tested, taken}, hopeless: true},
		"two causes":                    {events: []event{tested, fails(Join{}, "denied", asItIs)}},
		"one was somebody else's doing": {events: []event{tested, excused}},
		"a success between":             {events: []event{tested, passes(Join{}, check.Healthy()), taken}},
		"a step on the way is no success": {
			events: []event{tested, passes(Join{}, check.Of(stage.Instance)), taken}, hopeless: true,
		},
		"nor is a host by hand": {
			events: []event{tested, taken, passes(Join{ByHand: true}, check.Healthy())}, hopeless: true,
		},
		"hosts by hand fail": {
			events: []event{fails(Join{ByHand: true}, "x", asItIs), fails(Join{ByHand: true}, "x", asItIs)},
		},
		"only edited MachineSets fail":             {events: []event{special, special}},
		"an edited one and a plain one":            {events: []event{special, taken}, hopeless: true},
		"nobody has reported the regression yet":   {events: []event{taken, taken}, testsAt: check.HealthyStages()},
		"somebody has":                             {events: []event{taken, tested}, testsAt: check.HealthyStages(), hopeless: true},
		"the scenario ends before the stuck stage": {events: []event{tested, tested}, testsAt: []stage.Stage{stage.Instance}},
	} {
		t.Run(name, func(t *testing.T) {
			g, joins := gomega.NewWithT(t), &Joins{}
			for _, happens := range test.events {
				happens(&Attempt{Request: Request{ScenarioID: "earlier", Joins: joins}})
			}
			err := joins.Hopeless(false, test.testsAt)
			if test.hopeless {
				g.Expect(err).To(gomega.MatchError(gomega.MatchRegexp(`(?s)stuck at client-csr: unapproved.*see earlier`)))
			} else {
				g.Expect(err).To(gomega.Succeed())
			}
		})
	}
}

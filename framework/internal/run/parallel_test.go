package run

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
)

func named(id string, minutes time.Duration) catalogue.Selected {
	return catalogue.Selected{Scenario: scenario.Scenario{ID: id, Takes: minutes * time.Minute}}
}

func someJobs() *queue {
	adds, takes, pair := workers.Demand{AtOnce: 1}, workers.Demand{AtOnce: 1, Takes: 1}, workers.Demand{AtOnce: 2, Takes: 2}
	jobs := []job{{named("short", 5), takes}, {named("pair", 10), pair}, {named("long", 30), adds}, {named("middle", 20), adds}}
	return newQueue(jobs, []int{2, 1})
}

func TestTheOrderOfJobs(t *testing.T) {
	g, q := NewWithT(t), someJobs()
	g.Expect(q.start(0).scenario.ID).To(Equal("pair"), "only this lane has room for it")
	g.Expect(q.start(1).scenario.ID).To(Equal("long"))
	next, _ := q.promise(1, true)
	g.Expect(next.scenario.ID).To(Equal("short"), "it takes the worker that the lane has")
	g.Expect(q.start(0).scenario.ID).To(Equal("middle"))
	g.Expect(q.start(0)).To(BeNil(), "what is promised to one lane goes to no other")
	g.Expect(q.start(1).scenario.ID).To(Equal("short"))
}

func TestNothingStartsAfterHarmAndNothingIsLost(t *testing.T) {
	g, q := NewWithT(t), someJobs()
	first, second := q.start(0), q.start(1)
	q.promise(0, false)
	second.onHarm()
	g.Expect(q.start(1)).To(BeNil())
	first.onHarm()
	g.Expect(q.start(0)).To(BeNil())

	suspects, more := q.resume()
	g.Expect(suspects).To(Equal([]*series{first, second}))
	g.Expect(more).To(BeTrue())
	g.Expect([]string{q.start(1).scenario.ID, q.start(1).scenario.ID}).To(Equal([]string{"middle", "short"}))
}

func TestWhoIsBlamedForHarm(t *testing.T) {
	// Each letter is a scenario: it passed, saw the harm, failed by itself, did both, or could not test.
	parse := func(letters string) (all []*series) {
		for i, letter := range letters {
			s := &series{scenario: named(string(rune('a'+i)), 1), harmed: strings.ContainsRune("hb", letter), failedByHarm: letter == 'h'}
			outcome := map[rune]result.Outcome{'p': result.Passed, '?': result.Inconclusive}[letter]
			s.record = result.Scenario{ID: s.scenario.ID, Result: outcome}
			if s.record.Result == "" {
				s.record.Result = result.Failed
			}
			all = append(all, s)
		}
		return all
	}
	for _, test := range []struct{ together, alone, want string }{
		{"hhh", "php", "passed failed passed"},
		{"hpp", "pph", "passed passed failed"},
		{"hhh", "ph?", "passed failed inconclusive"},
		{"fhh", "pph", "failed passed failed"},
		{"phh", "ppp", "inconclusive failed inconclusive"},
		{"hhh", "???", "failed inconclusive inconclusive"},
		{"bhp", "ppp", "failed failed inconclusive"},
		{"pbp", "ppp", "inconclusive failed inconclusive"},
	} {
		var got []string
		var against int
		for _, record := range blame(parse(test.together), parse(test.alone)) {
			got, against = append(got, string(record.Result)), against+strings.Count(record.Message, "against all of a, b, c")
		}
		if cameBack := strings.Contains(test.alone, "h"); strings.Join(got, " ") != test.want || (against == 0) != cameBack || against > 1 {
			t.Errorf("%+v: got %q, and %d reports against all", test, got, against)
		}
	}
}

package run

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/schedule"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
)

func named(id string, minutes time.Duration) catalogue.Selected {
	return catalogue.Selected{Scenario: scenario.Scenario{ID: id, Takes: minutes * time.Minute}}
}

func someJobs() *queue {
	adds, pair := workers.Demand{AtOnce: 1}, workers.Demand{AtOnce: 2, Takes: 2}
	return newQueue([]schedule.Job{
		{Scenario: named("short", 5), Demand: adds}, {Scenario: named("pair", 10), Demand: pair},
		{Scenario: named("long", 30), Demand: adds}, {Scenario: named("middle", 20), Demand: adds},
	}, []int{2, 1})
}

func TestNothingStartsAfterHarmAndNothingIsLost(t *testing.T) {
	g, q := NewWithT(t), someJobs()
	first, second := q.start(0), q.start(1)
	q.promise(0, workers.Demand{}, true)
	second.onHarm()
	g.Expect(q.start(1)).To(BeNil())
	first.onHarm()
	g.Expect(q.start(0)).To(BeNil())

	ended, more := q.resume()
	g.Expect(ended.suspects).To(Equal([]*series{first, second}))
	g.Expect(more).To(BeTrue())
	g.Expect([]string{q.start(1).scenario.ID, q.start(1).scenario.ID}).To(Equal([]string{"middle", "short"}))
}

func TestWhoIsBlamedForHarm(t *testing.T) {
	// Each letter is a scenario: it passed, saw the harm, failed by itself, did both, could not test, or found the operator unhealthy.
	parse := func(letters string) (all []*series) {
		for i, letter := range letters {
			s := &series{scenario: named(string(rune('a'+i)), 1), failedByHarm: letter == 'h' || letter == 'o'}
			s.harm = map[rune]harm{'h': nodeHarmed, 'b': nodeHarmed, 'o': operatorUnhealthy}[letter]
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
		{"php", "ppf", "inconclusive failed failed"},
		{"opp", "pop", "passed failed passed"},
		{"poo", "ppp", "inconclusive failed inconclusive"},
		{"ohp", "ppp", "inconclusive failed inconclusive"},
	} {
		var got []string
		var against int
		for _, record := range blame(parse(test.together), parse(test.alone)) {
			got, against = append(got, string(record.Result)), against+strings.Count(record.Message, "against all of a, b, c")
		}
		cameBack := strings.ContainsAny(test.alone, "ho")
		if strings.Join(got, " ") != test.want || (against == 0) != cameBack || against > 1 {
			t.Errorf("%+v: got %q, and %d reports against all", test, got, against)
		}
	}
}

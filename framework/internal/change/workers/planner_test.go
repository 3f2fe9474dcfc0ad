package workers

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
)

var (
	adds     = Demand{AtOnce: 1}
	shares   = Demand{AtOnce: 1, Takes: 1, Leaves: 1}
	spends   = Demand{AtOnce: 1, Takes: 1, Sets: OneEach}
	spends2  = Demand{AtOnce: 1, Takes: 2, Sets: OneEach}
	replaces = Demand{AtOnce: 1, Takes: 1, Leaves: 1, Sets: OneEach, Replaces: true}
	heals    = Demand{AtOnce: 2, Takes: 2, Leaves: 2, Sets: OneEach, Replaces: true}
	chooses  = Demand{AtOnce: 2, Takes: 2, Leaves: 1, Sets: OneForAll}
)

// tally is what a played run cost.
type tally struct {
	// waited counts the workers that were booted only when asked for, and ordered those booted ahead.
	waited, ordered int
	peak            int
}

// play takes a planner through scenarios as they would use it. Those that fails picks do not pass.
func play(g Gomega, limit int, demands []Demand, fails func(int) bool) (cost tally) {
	s, own := planner{limit: limit}, 0
	count := func() { cost.peak = max(cost.peak, size(s.idle)+size(s.taken)+own) }
	refill := func() {
		for order, set := s.next(); order; order, set = s.next() {
			if set == nil {
				set = &Set{}
				s.idle = append(s.idle, set)
			}
			set.Size++
			cost.ordered++
		}
		count()
	}
	for i, demand := range demands {
		evicted := s.begin(demand, demands[i+1:])
		if limit == 1 {
			g.Expect(evicted).To(BeEmpty(), "a worker was kept only to be removed")
		}
		if demand.Takes == 0 && demand.AtOnce > 0 {
			own = demand.AtOnce
			refill()
			own = 0
		}
		for taken := 0; taken < demand.Takes; taken++ {
			set := s.take()
			if set == nil {
				set = &Set{Size: 1}
				s.taken = append(s.taken, set)
				cost.waited++
			}
			refill()
			switch demand.Sets {
			case OneForAll:
				cost.waited += 2 - set.Size
				set.Size = 2
				refill()
				set.Size, taken = 1, 2
			case OneEach:
				g.Expect(set.Size).To(Equal(1), "a scale-down could take another scenario's worker")
				set.Size = min(1, demand.Leaves)
			}
		}
		if demand.Replaces {
			s.current.Replaces = false
			refill()
		}
		s.end(!fails(i))
		if fails(i) {
			g.Expect(s.idle).To(BeEmpty(), "a worker outlived a failure")
		}
	}
	g.Expect(s.idle).To(BeEmpty(), "a worker outlived the last scenario")
	return cost
}

func never(int) bool { return false }

func TestWhatARunWaitsFor(t *testing.T) {
	for name, c := range map[string]struct {
		limit   int
		demands []Demand
		want    tally
	}{
		"a scenario alone orders nothing":       {2, []Demand{shares}, tally{waited: 1, peak: 1}},
		"one worker serves several":             {2, []Demand{shares, shares, spends}, tally{waited: 1, peak: 1}},
		"the next boots meanwhile":              {2, []Demand{shares, spends, spends}, tally{waited: 1, ordered: 1, peak: 2}},
		"but not without room":                  {1, []Demand{shares, spends, spends}, tally{waited: 2, peak: 1}},
		"a join under test leaves room":         {2, []Demand{adds, shares}, tally{ordered: 1, peak: 2}},
		"nothing is kept that is in the way":    {1, []Demand{shares, adds, shares}, tally{waited: 2, peak: 1}},
		"nor for one that wants all hosts free": {1, []Demand{shares, chooses}, tally{waited: 3, peak: 2}},
		"a pair grows in one set":               {2, []Demand{shares, chooses}, tally{waited: 1, ordered: 1, peak: 2}},
		"a replacement is handed on":            {2, []Demand{replaces, heals, spends2}, tally{waited: 1, ordered: 1, peak: 2}},
	} {
		g := NewWithT(t)
		g.Expect(play(g, c.limit, c.demands, never)).To(Equal(c.want), name)
	}
}

func TestNoWorkerServesAfterAFailure(t *testing.T) {
	g := NewWithT(t)
	g.Expect(play(g, 2, []Demand{shares, shares}, func(i int) bool { return i == 0 }).waited).To(Equal(2))
}

func TestAnyOrderStaysWithinTheLimit(t *testing.T) {
	g, chance := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	kinds := []Demand{{}, adds, shares, spends, spends2, replaces, heals, chooses}
	for range 3000 {
		limit := 1 + chance.IntN(4)
		var demands []Demand
		for range 1 + chance.IntN(12) {
			if demand := kinds[chance.IntN(len(kinds))]; demand.AtOnce <= limit {
				demands = append(demands, demand)
			}
		}
		failing := chance.IntN(24)
		cost := play(g, limit, demands, func(i int) bool { return i == failing })
		g.Expect(cost.peak).To(BeNumerically("<=", limit), "%+v", demands)
	}
}

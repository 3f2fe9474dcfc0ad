package workers

import (
	"slices"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
)

// Set is a clone of a MachineSet, and the workers that it has or is booting.
type Set struct {
	Entry ledger.Entry
	// Size is the clone's replicas.
	Size int
	// Autoscaled is true once the cluster's autoscaler may set the replicas, up to Size.
	Autoscaled bool
	// Served lists the scenarios that have passed on it.
	Served []string
	// Proven names the Machines that were healthy when the last of them ended.
	Proven []string
}

// planner decides which workers to keep, hand out and order. It touches no cluster, so its rules can be tested exactly.
type planner struct {
	limit int
	// idle holds the sets that wait for a scenario, and taken those of the one under way.
	idle, taken []*Set
	// discarded holds those that are only waiting to be removed.
	discarded []*Set

	current  Demand
	upcoming []Demand
	// owed counts the workers that the current scenario has yet to take.
	owed int
}

func size(sets []*Set) (workers int) {
	for _, set := range sets {
		workers += set.Size
	}
	return workers
}

func (s *planner) discard(set *Set) {
	is := func(other *Set) bool { return other == set }
	s.idle = slices.DeleteFunc(s.idle, is)
	s.taken = slices.DeleteFunc(s.taken, is)
	s.discarded = append(s.discarded, set)
}

// begin starts on a scenario. It returns the sets that must be removed first: the discarded ones, and any that exceed the limit.
func (s *planner) begin(demand Demand, upcoming []Demand) (surplus []*Set) {
	s.current = demand
	s.upcoming = upcoming
	s.owed = demand.Takes
	surplus, s.discarded = s.discarded, nil
	// The sets that suit this scenario best go first, since take picks the first that will do.
	slices.SortStableFunc(s.idle, func(a, b *Set) int { return s.use(b) - s.use(a) })
	for len(s.idle) > 0 && size(s.idle)-s.usable()+demand.AtOnce > s.limit {
		last := len(s.idle) - 1
		surplus = append(surplus, s.idle[last])
		s.idle = s.idle[:last]
	}
	return surplus
}

// use counts the workers of a set that the current scenario could take.
func (s *planner) use(set *Set) int {
	tooLarge := set.Size > s.current.Takes && s.current.Sets != AnySet
	shared := set.Size > 1 && s.current.Sets == OneEach
	if tooLarge || shared {
		return 0
	}
	return min(set.Size, s.current.Takes)
}

// usable counts the idle workers that the current scenario will take, and that are therefore part of its AtOnce.
func (s *planner) usable() (workers int) {
	for _, set := range s.idle {
		workers += s.use(set)
		if s.current.Sets != OneEach {
			break
		}
	}
	return min(workers, s.current.Takes, s.current.AtOnce)
}

// take hands the current scenario an idle set, or nil if none will do.
func (s *planner) take() *Set {
	s.owed = max(0, s.owed-1)
	if s.current.Sets == OneForAll {
		s.owed = 0
	}
	i := slices.IndexFunc(s.idle, func(set *Set) bool { return s.use(set) > 0 })
	if i < 0 {
		return nil
	}
	set := s.idle[i]
	s.idle = slices.Delete(s.idle, i, i+1)
	s.taken = append(s.taken, set)
	return set
}

// next says whether to order one more worker now, and which set is to grow by it if not a new one.
func (s *planner) next() (order bool, grow *Set) {
	held, room := size(s.idle), s.current.AtOnce
	sharing := s.current.Sets == AnySet && len(s.taken) == 1
	if sharing {
		held += s.taken[0].Size - 1
	}
	if s.current.Replaces {
		room++
	}
	ahead := append([]Demand{{AtOnce: s.current.AtOnce, Takes: s.owed, Leaves: s.current.Leaves}}, s.upcoming...)
	full := held+room >= s.limit
	sawBadWorker := len(s.discarded) > 0
	// A scenario that needs all its workers at once boots what it lacks itself.
	bootsItsOwn := s.owed > 0 && s.current.AtOnce > 1
	if full || sawBadWorker || bootsItsOwn || !wanted(held, ahead, s.limit) {
		return false, nil
	}
	if s.owed > 0 || nextSets(s.upcoming) != OneForAll || held+s.current.Leaves == 0 {
		return true, nil
	}
	// Only a set that no scenario is scaling can grow.
	if sharing && held == 0 {
		return true, s.taken[0]
	}
	return false, nil
}

// end takes back the sets that a scenario leaves, and returns those that no later scenario would take.
// Unless the scenario passed, it returns them all: a worker that was there during a failure is not trusted again.
func (s *planner) end(passed bool) (surplus []*Set) {
	surplus, s.discarded = s.discarded, nil
	for _, set := range s.taken {
		if s.current.Leaves == 0 || set.Size == 0 {
			surplus = append(surplus, set)
		} else {
			s.idle = slices.Insert(s.idle, 0, set)
		}
	}
	s.taken = nil
	for len(s.idle) > 0 {
		last := len(s.idle) - 1
		if passed && wanted(size(s.idle[:last]), s.upcoming, s.limit) {
			break
		}
		surplus = append(surplus, s.idle[last])
		s.idle = s.idle[:last]
	}
	return surplus
}

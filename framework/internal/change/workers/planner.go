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
	s.idle, s.taken, s.discarded = slices.DeleteFunc(s.idle, is), slices.DeleteFunc(s.taken, is), append(s.discarded, set)
}

// begin turns to a scenario, and returns the sets that are in its way.
func (s *planner) begin(demand Demand, upcoming []Demand) (surplus []*Set) {
	s.current, s.upcoming, s.owed = demand, upcoming, demand.Takes
	surplus, s.discarded = s.discarded, nil
	// The fittest go first, where take finds them.
	slices.SortStableFunc(s.idle, func(a, b *Set) int { return s.use(b) - s.use(a) })
	for len(s.idle) > 0 && size(s.idle)-s.usable()+demand.AtOnce > s.limit {
		last := len(s.idle) - 1
		surplus, s.idle = append(surplus, s.idle[last]), s.idle[:last]
	}
	return surplus
}

// use counts the workers of a set that the current scenario could take.
func (s *planner) use(set *Set) int {
	if set.Size > s.current.Takes && s.current.Sets != AnySet || set.Size > 1 && s.current.Sets == OneEach {
		return 0
	}
	return min(set.Size, s.current.Takes)
}

// usable counts the idle workers that would fill the current scenario's own room.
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
	s.idle, s.taken = slices.Delete(s.idle, i, i+1), append(s.taken, set)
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
	// A scenario that needs all its workers at once boots what it lacks itself.
	// After one bad worker, the scenario orders no more.
	if held+room >= s.limit || len(s.discarded) > 0 || s.owed > 0 && s.current.AtOnce > 1 || !wanted(held, ahead, s.limit) {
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

// end takes back what a scenario leaves, and returns the sets that no later one would take.
// After anything but a pass that is all of them: a worker that saw a failure proves nothing.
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
		surplus, s.idle = append(surplus, s.idle[last]), s.idle[:last]
	}
	return surplus
}

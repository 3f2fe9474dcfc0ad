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

func (p *planner) discard(set *Set) {
	is := func(other *Set) bool { return other == set }
	p.idle = slices.DeleteFunc(p.idle, is)
	p.taken = slices.DeleteFunc(p.taken, is)
	p.discarded = append(p.discarded, set)
}

// begin starts on a scenario. It returns the sets that must be removed first: the discarded ones, and any that exceed the limit.
func (p *planner) begin(demand Demand, upcoming []Demand) (surplus []*Set) {
	p.current = demand
	p.upcoming = upcoming
	p.owed = demand.Takes
	surplus, p.discarded = p.discarded, nil
	// The sets that suit this scenario best go first, since take picks the first that will do.
	slices.SortStableFunc(p.idle, func(a, b *Set) int { return p.use(b) - p.use(a) })
	for len(p.idle) > 0 && size(p.idle)-p.usable()+demand.AtOnce > p.limit {
		last := len(p.idle) - 1
		surplus = append(surplus, p.idle[last])
		p.idle = p.idle[:last]
	}
	return surplus
}

// use counts the workers of a set that the current scenario could take.
func (p *planner) use(set *Set) int {
	tooLarge := set.Size > p.current.Takes && p.current.Sets != AnySet
	shared := set.Size > 1 && p.current.Sets == OneEach
	if tooLarge || shared {
		return 0
	}
	return min(set.Size, p.current.Takes)
}

// usable counts the idle workers that the current scenario will take, and that are therefore part of its AtOnce.
func (p *planner) usable() (workers int) {
	for _, set := range p.idle {
		workers += p.use(set)
		if p.current.Sets != OneEach {
			break
		}
	}
	return min(workers, p.current.Takes, p.current.AtOnce)
}

// take hands the current scenario an idle set, or nil if none will do.
func (p *planner) take() *Set {
	p.owed = max(0, p.owed-1)
	if p.current.Sets == OneForAll {
		p.owed = 0
	}
	i := slices.IndexFunc(p.idle, func(set *Set) bool { return p.use(set) > 0 })
	if i < 0 {
		return nil
	}
	set := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	p.taken = append(p.taken, set)
	return set
}

// next says whether to order one more worker now, and which set is to grow by it if not a new one.
func (p *planner) next() (order bool, grow *Set) {
	held, room := size(p.idle), p.current.AtOnce
	sharing := p.current.Sets == AnySet && len(p.taken) == 1
	if sharing {
		held += p.taken[0].Size - 1
	}
	if p.current.Replaces {
		room++
	}
	ahead := append([]Demand{{AtOnce: p.current.AtOnce, Takes: p.owed, Leaves: p.current.Leaves}}, p.upcoming...)
	full := held+room >= p.limit
	sawBadWorker := len(p.discarded) > 0
	// A scenario that needs all its workers at once boots what it lacks itself.
	bootsItsOwn := p.owed > 0 && p.current.AtOnce > 1
	if full || sawBadWorker || bootsItsOwn || !wanted(held, ahead, p.limit) {
		return false, nil
	}
	if p.owed > 0 || nextSets(p.upcoming) != OneForAll || held+p.current.Leaves == 0 {
		return true, nil
	}
	// Only a set that no scenario is scaling can grow.
	if sharing && held == 0 {
		return true, p.taken[0]
	}
	return false, nil
}

// end takes back the sets that a scenario leaves, and returns those that no later scenario would take.
// Unless the scenario passed, it returns them all: a worker that was there during a failure is not trusted again.
func (p *planner) end(passed bool) (surplus []*Set) {
	surplus, p.discarded = p.discarded, nil
	for _, set := range p.taken {
		if p.current.Leaves == 0 || set.Size == 0 {
			surplus = append(surplus, set)
		} else {
			p.idle = slices.Insert(p.idle, 0, set)
		}
	}
	p.taken = nil
	for len(p.idle) > 0 {
		last := len(p.idle) - 1
		if passed && wanted(size(p.idle[:last]), p.upcoming, p.limit) {
			break
		}
		surplus = append(surplus, p.idle[last])
		p.idle = p.idle[:last]
	}
	return surplus
}

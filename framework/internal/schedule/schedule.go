// Package schedule decides which scenarios run side by side, in how many lanes and in which order.
// A run follows its decisions, and nodelife plan plays them through to estimate the run's time.
package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
)

// Job is a scenario that will run, and what it does with workers.
type Job struct {
	Scenario catalogue.Selected
	Demand   workers.Demand
	// Alone says what keeps it from running beside others, or is "".
	Alone string
}

// Schedule is the order of a run: First one at a time, then SideBySide in lanes, and then Last one at a time.
type Schedule struct {
	First, SideBySide, Last []Job
	// Rooms holds how many extra workers each lane may have at a time, the roomiest first.
	Rooms []int
}

// New returns the quickest schedule that has at most that many lanes, and that many extra workers at a time.
// Fewer lanes can be quicker, since more of them then have room for a scenario that needs two workers.
func New(jobs []Job, parallel, maxExtraWorkers int) Schedule {
	if parallel == 1 {
		return Schedule{Last: jobs}
	}
	best := inRooms(jobs, nil)
	for lanes := 2; lanes <= min(parallel, maxExtraWorkers); lanes++ {
		next := inRooms(jobs, divide(maxExtraWorkers, lanes))
		if len(next.SideBySide) >= lanes && next.Estimate().Total <= best.Estimate().Total {
			best = next
		}
	}
	return best
}

// divide shares the extra workers out among the lanes, the roomiest first.
func divide(limit, lanes int) []int {
	rooms := slices.Repeat([]int{limit / lanes}, lanes)
	for lane := range limit % lanes {
		rooms[lane]++
	}
	return rooms
}

func inRooms(jobs []Job, rooms []int) Schedule {
	s := Schedule{Rooms: rooms}
	for _, job := range jobs {
		switch {
		case !job.Scenario.Disruptive(): // It looks at the cluster as the run found it.
			s.First = append(s.First, job)
		case job.Alone != "":
			s.Last = append(s.Last, job)
		case len(rooms) == 0 || job.Demand.AtOnce > rooms[0]:
			job.Alone = "no other scenario can run beside it within --max-extra-workers"
			s.Last = append(s.Last, job)
		default:
			s.SideBySide = append(s.SideBySide, job)
		}
	}
	return s
}

// Estimate is how a run goes if each scenario takes as long as it declares. That includes its workers' boots,
// so a run in which workers serve again or boot ahead is shorter.
type Estimate struct {
	// Starts holds the time from the run's start to each scenario's, by ID.
	Starts map[string]time.Duration
	Total  time.Duration
}

// Estimate plays the schedule through.
func (s Schedule) Estimate() Estimate {
	e := Estimate{Starts: map[string]time.Duration{}}
	e.playInTurn(s.First)
	e.playSideBySide(s.SideBySide, s.Rooms)
	e.playInTurn(s.Last)
	return e
}

func (e *Estimate) playInTurn(jobs []Job) {
	for _, job := range jobs {
		e.Starts[job.Scenario.ID] = e.Total
		e.Total += job.takes()
	}
}

// playSideBySide asks a queue what the lanes of a run would ask it, in the same order.
func (e *Estimate) playSideBySide(jobs []Job, rooms []int) {
	type turn struct {
		lane int
		job  Job
		ends time.Duration
	}
	queue := NewQueue(jobs, rooms)
	var underWay []turn
	start := func(lanes ...int) {
		earlier := len(underWay)
		for _, lane := range lanes {
			if job, has := queue.Start(lane); has {
				e.Starts[job.Scenario.ID] = e.Total
				underWay = append(underWay, turn{lane, job, e.Total + job.takes()})
			}
		}
		for _, begun := range underWay[earlier:] {
			queue.Promise(begun.lane, begun.job.Demand, false)
		}
	}
	start(queue.Lanes()...)
	for len(underWay) > 0 {
		slices.SortStableFunc(underWay, func(a, b turn) int { return cmp.Compare(a.ends, b.ends) })
		ended := underWay[0]
		underWay = underWay[1:]
		e.Total = ended.ends
		queue.Promise(ended.lane, ended.job.Demand, true)
		start(ended.lane)
	}
}

// takes is never zero, so that scenarios with no estimate are spread over the lanes too.
func (j Job) takes() time.Duration { return max(j.Scenario.Takes, time.Second) }

package schedule

import (
	"cmp"
	"slices"

	"github.com/nodelife/nodelife/framework/internal/change/workers"
)

// Queue hands out jobs to lanes. It touches no cluster and reads no clock, so its rules can be tested exactly.
// It is not safe for concurrent use.
type Queue struct {
	rooms []int
	// waiting has the longest first, so that no long job is left to run by itself at the end.
	waiting []Job
	// promised holds the job that a lane will run next, if the lane has asked.
	promised map[int]Job
}

// NewQueue returns a queue for lanes that have room for so many extra workers each.
func NewQueue(jobs []Job, rooms []int) *Queue {
	q := &Queue{rooms: rooms, waiting: slices.Clone(jobs), promised: map[int]Job{}}
	q.sort()
	return q
}

func (q *Queue) sort() {
	slices.SortStableFunc(q.waiting, func(a, b Job) int { return cmp.Compare(b.takes(), a.takes()) })
}

// Lanes returns the lanes' numbers.
func (q *Queue) Lanes() []int {
	lanes := make([]int, len(q.rooms))
	for lane := range lanes {
		lanes[lane] = lane
	}
	return lanes
}

// Waiting counts the jobs that no lane has been promised.
func (q *Queue) Waiting() int { return len(q.waiting) }

// Promise returns the job that a lane will run after its current one, which is beginning or ending.
//
// A lane chooses as late as it can, unless it has room to boot the next job's worker meanwhile.
// Even then it leaves the last jobs to whichever lanes are free first.
func (q *Queue) Promise(lane int, current workers.Demand, ending bool) (Job, bool) {
	bootsAhead := current.AtOnce < q.rooms[lane] && len(q.waiting) >= len(q.rooms)
	if ending || bootsAhead {
		q.choose(lane, current.Leaves > 0)
	}
	next, has := q.promised[lane]
	return next, has
}

// Start returns a lane's next job, if there is one that it has room for.
func (q *Queue) Start(lane int) (Job, bool) {
	q.choose(lane, false)
	next, has := q.promised[lane]
	delete(q.promised, lane)
	return next, has
}

// choose promises a lane a job, if it has none yet.
// A job that few lanes have room for goes first, and then one that takes a worker which the lane will have.
func (q *Queue) choose(lane int, hasWorker bool) {
	if _, has := q.promised[lane]; has {
		return
	}
	for _, preferred := range []func(workers.Demand) bool{
		func(d workers.Demand) bool { return d.AtOnce > slices.Min(q.rooms) },
		func(d workers.Demand) bool { return hasWorker && d.Takes > 0 },
		func(workers.Demand) bool { return true },
	} {
		i := slices.IndexFunc(q.waiting, func(j Job) bool { return j.Demand.AtOnce <= q.rooms[lane] && preferred(j.Demand) })
		if i >= 0 {
			q.promised[lane] = q.waiting[i]
			q.waiting = slices.Delete(q.waiting, i, i+1)
			return
		}
	}
}

// Withdraw takes back every promise.
func (q *Queue) Withdraw() {
	for lane := range q.rooms {
		if next, has := q.promised[lane]; has {
			q.waiting = append(q.waiting, next)
		}
	}
	clear(q.promised)
	q.sort()
}

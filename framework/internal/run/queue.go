package run

import (
	"cmp"
	"slices"
	"sync"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
)

// job is a scenario that can run beside others, and what it does with workers.
type job struct {
	scenario catalogue.Selected
	demand   workers.Demand
}

// queue hands out jobs to lanes, and knows which are under way. It touches no cluster, so its rules can be tested exactly.
type queue struct {
	rooms []int

	mu sync.Mutex
	// waiting has the longest first.
	waiting []job
	// promised holds the job that a lane will run next, if it has asked.
	promised map[int]job
	running  map[int]*series
	// suspects are the scenarios that were under way when another node was found harmed. No job starts while there are any.
	suspects []*series
}

func newQueue(jobs []job, rooms []int) *queue {
	q := &queue{rooms: rooms, waiting: slices.Clone(jobs), promised: map[int]job{}, running: map[int]*series{}}
	q.sort()
	return q
}

func (q *queue) sort() {
	slices.SortStableFunc(q.waiting, func(a, b job) int { return cmp.Compare(b.scenario.Takes, a.scenario.Takes) })
}

// promise picks a lane's next job, if it has none yet.
// A job that few lanes have room for goes first, and then one that takes a worker which the lane will have.
func (q *queue) promise(lane int, hasWorker bool) (job, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.promiseLocked(lane, hasWorker)
}

func (q *queue) promiseLocked(lane int, hasWorker bool) (job, bool) {
	if len(q.suspects) > 0 {
		return job{}, false
	}
	for _, preferred := range []func(workers.Demand) bool{
		func(d workers.Demand) bool { return d.AtOnce > slices.Min(q.rooms) },
		func(d workers.Demand) bool { return hasWorker && d.Takes > 0 },
		func(workers.Demand) bool { return true },
	} {
		i := slices.IndexFunc(q.waiting, func(j job) bool { return j.demand.AtOnce <= q.rooms[lane] && preferred(j.demand) })
		if _, has := q.promised[lane]; !has && i >= 0 {
			q.promised[lane] = q.waiting[i]
			q.waiting = slices.Delete(q.waiting, i, i+1)
		}
	}
	next, has := q.promised[lane]
	return next, has
}

// start ends a lane's job, and returns its next one, or nil.
func (q *queue) start(lane int) *series {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.running, lane)
	next, has := q.promiseLocked(lane, false)
	if !has {
		return nil
	}
	delete(q.promised, lane)
	q.running[lane] = &series{scenario: next.scenario, onHarm: q.suspectAll}
	return q.running[lane]
}

func (q *queue) suspectAll() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.suspects) > 0 {
		return
	}
	for lane := range q.rooms {
		if s := q.running[lane]; s != nil {
			q.suspects = append(q.suspects, s)
		}
	}
}

// resume is for when every lane has stopped. It returns the suspects, and lets the remaining jobs start again.
func (q *queue) resume() (suspects []*series, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for lane := range q.rooms {
		if next, has := q.promised[lane]; has {
			q.waiting = append(q.waiting, next)
		}
	}
	clear(q.promised)
	q.sort()
	suspects, q.suspects = q.suspects, nil
	return suspects, len(q.waiting) > 0
}

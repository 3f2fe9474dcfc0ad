package run

import (
	"slices"
	"sync"

	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/schedule"
)

// queue shares a [schedule.Queue] among the lanes, knows which scenarios are under way, and stops at harm.
type queue struct {
	rooms []int

	mu      sync.Mutex
	jobs    *schedule.Queue
	running map[int]*series
	// begun has every scenario that a lane was given, in that order.
	begun []*series
	// suspects are the scenarios that were under way when harm was found. No job starts while there are any.
	suspects []*series
}

func newQueue(jobs []schedule.Job, rooms []int) *queue {
	return &queue{rooms: rooms, jobs: schedule.NewQueue(jobs, rooms), running: map[int]*series{}}
}

// promise is [schedule.Queue.Promise].
func (q *queue) promise(lane int, current workers.Demand, ending bool) (schedule.Job, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.suspects) > 0 {
		return schedule.Job{}, false
	}
	return q.jobs.Promise(lane, current, ending)
}

// start ends a lane's job, and returns its next one, or nil.
func (q *queue) start(lane int) *series {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.running, lane)
	if len(q.suspects) > 0 {
		return nil
	}
	next, has := q.jobs.Start(lane)
	if !has {
		return nil
	}
	s := &series{scenario: next.Scenario, besideOthers: true, onHarm: q.suspectAll}
	q.running[lane] = s
	q.begun = append(q.begun, s)
	return s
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

// stopped reports whether harm has stopped the queue.
func (q *queue) stopped() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.suspects) > 0
}

// round is what the lanes have run between their start and their stop.
type round struct {
	begun, suspects []*series
}

// resume is for when every lane has stopped. It lets the remaining jobs start again, and reports whether there are any.
func (q *queue) resume() (ended round, more bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jobs.Withdraw()
	ended = round{slices.Clip(q.begun), q.suspects}
	q.begun, q.suspects = nil, nil
	return ended, q.jobs.Waiting() > 0
}

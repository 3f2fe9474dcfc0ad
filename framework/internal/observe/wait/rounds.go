package wait

import (
	"context"
	"slices"
	"sync"
	"time"
)

// shortestInterval is the least time between two rounds of probes while a host settles, the last round aside.
const shortestInterval = 5 * time.Second

// rounds has a wait's probes look again while the host settles, and once more when the settling
// time is over. A watched stage is seen to hold throughout; a probed one would else be seen only at the start.
type rounds struct {
	settle time.Duration
	// askedAt is how long the stages had held when the latest round was asked for.
	askedAt time.Duration
	// final is true once the round that ends the settling time has been asked for.
	final bool

	mu       sync.Mutex
	latest   int
	answered []int
	asked    chan struct{}
}

func newRounds(settle time.Duration, probes int) *rounds {
	return &rounds{settle: settle, answered: make([]int, probes), asked: make(chan struct{})}
}

// restart is for a relapse, after which the settling time begins anew.
func (r *rounds) restart() { r.askedAt, r.final = 0, false }

// advance asks for the round that is due when all stages have held that long, and returns how soon the next is.
func (r *rounds) advance(held time.Duration) time.Duration {
	interval := max(r.settle/4, shortestInterval)
	over := held >= r.settle
	if r.settle > 0 && !r.final && (over || held-r.askedAt >= interval) {
		r.askedAt, r.final = held, over
		r.mu.Lock()
		defer r.mu.Unlock()
		r.latest++
		close(r.asked)
		r.asked = make(chan struct{})
	}
	return interval - (held - r.askedAt)
}

// complete reports whether every probe has ended a look that it began in the latest round.
func (r *rounds) complete() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !slices.ContainsFunc(r.answered, func(round int) bool { return round < r.latest })
}

// Pace is how a wait tells one probe to look again. It is for that probe's goroutine alone.
type Pace struct {
	rounds *rounds
	probe  int
	begun  int
	wake   func()
}

// Look runs one look, which must report what it finds.
func (p *Pace) Look(look func()) {
	p.rounds.mu.Lock()
	p.begun = p.rounds.latest
	p.rounds.mu.Unlock()

	look()

	p.rounds.mu.Lock()
	p.rounds.answered[p.probe] = p.begun
	p.rounds.mu.Unlock()
	p.wake()
}

// Next returns true when the wait asks for another look or a timer, which may be nil, fires. It returns false when ctx ends.
func (p *Pace) Next(ctx context.Context, timer <-chan time.Time) bool {
	p.rounds.mu.Lock()
	due, asked := p.rounds.latest > p.begun, p.rounds.asked
	p.rounds.mu.Unlock()
	if !due {
		select {
		case <-ctx.Done():
		case <-asked:
		case <-timer:
		}
	}
	return ctx.Err() == nil
}

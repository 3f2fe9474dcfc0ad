package run

import (
	"sync"

	"github.com/nodelife/nodelife/framework/result"
)

// standing is what the scenarios so far mean for those to come.
type standing struct {
	// halted says why no further scenario may run.
	halted string
	// unclean says why no further disruptive scenario may run: changes are open that cleanup has yet to undo.
	unclean error
	// kept is true when a failure was left for inspection.
	kept bool
	// disturbed is true once a disruptive scenario has started.
	disturbed bool
	// awaitedCalm is true once the run has given the cluster, as it found it, a moment to settle.
	awaitedCalm bool
	// recheck holds the scenarios whose cleanup was put off, so that its effect on the other nodes is still to be checked.
	recheck []pendingCheck
}

// sharedStanding is a standing that several lanes read and change.
type sharedStanding struct {
	mu  sync.Mutex
	now standing
}

func (s *sharedStanding) get() standing { return s.set(func(*standing) {}) }

func (s *sharedStanding) set(change func(*standing)) standing {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.now)
	return s.now
}

func (s *sharedStanding) halt(why string) { s.set(func(now *standing) { now.halted = why }) }

// keeps halts the run if a failure is to be left for inspection.
func (r *Runner) keeps(once result.Scenario) bool {
	return r.standing.set(func(now *standing) {
		if once.Result == result.Failed && r.options.KeepOnFailure {
			now.kept, now.halted = true, "not run, as a failure was kept for inspection"
		}
	}).kept
}

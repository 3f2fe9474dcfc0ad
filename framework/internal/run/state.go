package run

import (
	"sync"

	"github.com/nodelife/nodelife/framework/result"
)

// runState records what earlier scenarios have done and found that matters to later ones.
type runState struct {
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

// sharedState is a runState that several lanes read and change.
type sharedState struct {
	mu  sync.Mutex
	now runState
}

func (s *sharedState) get() runState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.now
}

func (s *sharedState) update(change func(*runState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.now)
}

func (s *sharedState) halt(why string) { s.update(func(now *runState) { now.halted = why }) }

// haltToKeep halts the run at a failure under --keep-on-failure. From then on nothing is undone.
func (r *Runner) haltToKeep(record result.Scenario) {
	if record.Result == result.Failed && r.session.Options.KeepOnFailure {
		r.state.update(func(now *runState) { now.kept, now.halted = true, "not run, as a failure was kept for inspection" })
	}
}

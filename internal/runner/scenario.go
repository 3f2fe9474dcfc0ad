package runner

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/nodelife/nodelife/internal/evidence"
	"github.com/nodelife/nodelife/internal/lease"
	"github.com/nodelife/nodelife/internal/progress"
	"github.com/nodelife/nodelife/internal/result"
	"github.com/nodelife/nodelife/internal/spec"
	"github.com/nodelife/nodelife/internal/state"
)

// Run runs a scenario as often as was asked, and returns its record. Call it from within a Ginkgo spec.
func (r *Runner) Run(selected Selected) result.Scenario {
	record := unfinished(selected)
	if r.signals.Interrupted() {
		r.store(record)
		return record
	}
	if r.lostLease() {
		r.halted = "not run, as " + lease.ErrLost.Error()
	}
	if r.halted != "" {
		record.Result, record.Message = result.Inconclusive, r.halted
		r.store(record)
		return record
	}
	r.clearEvidence(selected.ID)
	record.Started = time.Now().UTC()
	r.store(record)

	var decided *result.Scenario
	for i := 1; i <= r.options.Repeat; i++ {
		title, folder := selected.ID, selected.ID
		if r.options.Repeat > 1 {
			title, folder = fmt.Sprintf("%s (%d of %d)", selected.ID, i, r.options.Repeat), path.Join(selected.ID, fmt.Sprint(i))
		}
		r.printer.Restart()
		r.printer.Line(progress.Heading, "\n%s: %s", title, selected.Claim)
		// Bad news is told before cleanup, which takes minutes and which a kill may cut short.
		var told result.Outcome
		once := r.attempt(selected, r.options.Repeat-i, folder, func(soFar result.Scenario) {
			r.store(tally(record, worse(decided, soFar), soFar))
			r.announce(title, soFar)
			told = soFar.Result
		})
		if told != once.Result {
			r.announce(title, once)
		}
		decided = worse(decided, once)
		record = tally(record, decided, once)
		if once.Result == result.Skipped || once.Result == result.Inconclusive || r.halted != "" || r.signals.Work.Err() != nil {
			break
		}
	}
	if record.Result == result.Passed && record.Passes < r.options.Repeat {
		record.Result, record.Message = result.Inconclusive, "the run ended before every repeat had run"
	}
	r.store(record)
	return record
}

// worse returns the repeat that decides a scenario: the first failure, if there is one.
func worse(decided *result.Scenario, next result.Scenario) *result.Scenario {
	order := []result.Outcome{result.Passed, result.Skipped, result.Inconclusive, result.Interrupted, result.Failed}
	if decided != nil && slices.Index(order, decided.Result) >= slices.Index(order, next.Result) {
		return decided
	}
	return &next
}

// tally adds one repeat to a scenario's record.
func tally(record result.Scenario, decided *result.Scenario, once result.Scenario) result.Scenario {
	record.Result, record.Stage, record.Node, record.Message = decided.Result, decided.Stage, decided.Node, decided.Message
	record.Steps, record.Trigger, record.Observations, record.Evidence = decided.Steps, decided.Trigger, decided.Observations, decided.Evidence
	record.Spans = slices.Concat(record.Spans, once.Spans)
	record.Unchecked = slices.Concat(record.Unchecked, state.Missing(once.Unchecked, record.Unchecked))
	record.Seconds = seconds(record.Started)
	record.Runs += once.Runs
	if once.Result == result.Passed {
		record.Passes++
	}
	return record
}

// attempt is one repeat, from admission to cleanup. That many more follow it.
func (r *Runner) attempt(selected Selected, repeats int, folder string, beforeCleanup func(result.Scenario)) result.Scenario {
	ctx, started := r.signals.Work, time.Now()
	collector := &evidence.Collector{Site: r.site, Redactor: r.redactor, ArtifactDir: r.artifacts, Subfolder: folder}
	ask, notes, err := r.admit(ctx, selected, repeats)
	if err != nil {
		return r.conclude(selected, result.Scenario{}, err, collector)
	}

	r.recorder.begin()
	defer r.recorder.end()
	for _, note := range notes {
		r.recorder.Observe(note)
	}
	finish := func(err error) result.Scenario {
		collector.Timeline(started)
		return r.conclude(selected, r.recorder.soFar(), err, collector)
	}
	env := spec.NewEnv(r.site, r.stock, selected.Scenario, ask, r.options.Settle, r.recorder)
	var bystanders *spec.Bystanders
	if err = env.Begin(ctx); err == nil && selected.Disruptive() {
		bystanders, err = env.NoteBystanders(ctx, r.networkProven)
		r.networkProven, r.disturbed = false, true
	}
	if err == nil {
		err = env.Execute(ctx)
	}
	once := finish(env.Review(ctx, err))
	passed := once.Result == result.Passed
	if !passed {
		beforeCleanup(once)
	}
	tidied := !r.keeps(once) && r.tidy(selected, passed)
	if bystanders == nil {
		return once
	}
	if !tidied && !r.kept {
		r.recheck = append(r.recheck, pendingCheck{selected, bystanders, collector})
	}

	// What the scenario leaves for later is not what is judged here, and what it removed is gone by now.
	r.recorder.step("checking that the other nodes were not affected")
	r.networkProven, err = bystanders.Check(ctx)
	if harmed := outcomeOf(err) == result.Failed; !passed && (!harmed || once.Result == result.Failed) {
		return r.alongside(once, err)
	}
	if once = finish(err); err != nil {
		if r.stock.Held() > 0 {
			beforeCleanup(once)
		}
		if !r.keeps(once) && tidied {
			r.tidy(selected, false)
		}
	}
	return once
}

// keeps halts the run if a failure is to be left for inspection.
func (r *Runner) keeps(once result.Scenario) bool {
	if once.Result == result.Failed && r.options.KeepOnFailure {
		r.kept, r.halted = true, "not run, as a failure was kept for inspection"
	}
	return r.kept
}

package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/diagnose/evidence"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// pendingCheck is a scenario whose other nodes were checked before all that it had added was gone.
type pendingCheck struct {
	selected   catalogue.Selected
	bystanders *attempt.Bystanders
	collector  *evidence.Collector
}

// noteBystanders records what the check of the other nodes found, for a repeat whose own result stands.
func (l *lane) noteBystanders(err error) {
	if attempt.OutcomeOf(err) == result.Failed {
		l.recorder.Observe(fmt.Sprintf("another node was affected too: %v", err))
	} else if err != nil {
		l.bystandersUnchecked("whether the other nodes were affected", err)
	}
}

func (l *lane) bystandersUnchecked(claim string, err error) {
	why, _, _ := strings.Cut(err.Error(), "\n")
	l.client.NoteUnchecked(stage.ServiceNetwork, claim, why)
}

// recheckLater has the end of the run check a scenario's other nodes again, unless the cluster is to be left as it is.
func (r *Runner) recheckLater(pending pendingCheck) {
	r.state.update(func(now *runState) {
		if !now.kept {
			now.recheck = append(now.recheck, pending)
		}
	})
}

// failedAfterAll returns the record of a scenario that has ended, with a failure that was found only later.
func (r *Runner) failedAfterAll(
	selected catalogue.Selected, record result.Scenario, err error, collector *evidence.Collector,
) result.Scenario {
	if record.Result == result.Passed {
		record.Passes--
	}
	return r.withOutcome(selected, record, err, collector)
}

// recheckBystanders charges harm from a removal that was put off to the scenario that it belongs to.
func (r *Runner) recheckBystanders(ctx context.Context, all []pendingCheck) {
	for _, pending := range all {
		r.session.Printer.Timed(console.Plain, "checking again that %s did not affect the other nodes", pending.selected.ID)
		err := pending.bystanders.Check(ctx)
		scenarios := r.results.snapshot().Scenarios
		record := scenarios[slices.IndexFunc(scenarios, func(s result.Scenario) bool { return s.ID == pending.selected.ID })]
		switch {
		case err == nil || record.Result == result.Failed:
		case attempt.OutcomeOf(err) == result.Failed:
			record = r.failedAfterAll(pending.selected, record, err, pending.collector)
			r.session.Printer.Announce(record.ID, record)
			r.results.store(record)
		default:
			r.main.bystandersUnchecked("whether the late cleanup of "+record.ID+" affected the other nodes", err)
		}
	}
}

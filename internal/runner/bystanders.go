package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/evidence"
	"github.com/nodelife/nodelife/internal/progress"
	"github.com/nodelife/nodelife/internal/result"
	"github.com/nodelife/nodelife/internal/spec"
)

// pendingCheck is a scenario whose other nodes were checked before all that it had added was gone.
type pendingCheck struct {
	selected   Selected
	bystanders *spec.Bystanders
	collector  *evidence.Collector
}

// alongside adds the check of the other nodes to a repeat whose own result stands.
func (r *Runner) alongside(once result.Scenario, err error) result.Scenario {
	if outcomeOf(err) == result.Failed {
		r.recorder.Observe(fmt.Sprintf("another node was affected too: %v", err))
	} else if err != nil {
		r.bystandersUnchecked("whether the other nodes were affected", err)
	}
	recorded := r.recorder.soFar()
	once.Steps, once.Observations, once.Unchecked, once.Spans = recorded.Steps, recorded.Observations, recorded.Unchecked, recorded.Spans
	return once
}

func (r *Runner) bystandersUnchecked(claim string, err error) {
	why, _, _ := strings.Cut(err.Error(), "\n")
	r.site.NoteUnchecked(stage.ServiceNetwork, claim, why)
}

// recheckBystanders charges harm from a removal that was put off to the scenario that it belongs to.
func (r *Runner) recheckBystanders() {
	for _, pending := range r.recheck {
		r.printer.Timed(progress.Plain, "checking again that %s did not affect the other nodes", pending.selected.ID)
		_, err := pending.bystanders.Check(r.signals.Work)
		scenarios := r.snapshot().Scenarios
		record := scenarios[slices.IndexFunc(scenarios, func(s result.Scenario) bool { return s.ID == pending.selected.ID })]
		switch {
		case err == nil || record.Result == result.Failed:
		case outcomeOf(err) == result.Failed:
			if record.Result == result.Passed {
				record.Passes--
			}
			record = r.conclude(pending.selected, record, err, pending.collector)
			r.announce(record.ID, record)
			r.store(record)
		default:
			r.bystandersUnchecked("whether the late cleanup of "+record.ID+" affected the other nodes", err)
		}
	}
}

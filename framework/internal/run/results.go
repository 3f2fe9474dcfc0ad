package run

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nodelife/nodelife/framework/internal/atomicfile"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/session"
	"github.com/nodelife/nodelife/framework/internal/version"
	"github.com/nodelife/nodelife/framework/result"
)

// results holds the run's record, and keeps the reports equal to it. It is safe for concurrent use.
type results struct {
	session *session.Session

	mu  sync.Mutex
	run result.Run
	// leftovers returns the run's open entries. It is nil until the run has the cluster.
	leftovers func() []ledger.Entry
	// distrusted holds, by a scenario's ID, why its pass does not count.
	distrusted map[string]string
}

func newResults(s *session.Session, request Request) *results {
	run := result.Run{
		Schema:    result.Schema,
		Suite:     version.String(),
		Bug:       request.Bug,
		Interrupt: request.Options.Interrupt.String(),
		Started:   time.Now().UTC(),
		Scenarios: []result.Scenario{},
	}
	for _, selected := range request.Planned {
		run.Scenarios = append(run.Scenarios, unfinished(selected, &s.Options))
	}
	return &results{session: s, run: run, distrusted: map[string]string{}}
}

// unfinished is how a scenario stands in the reports until it ends, so that a killed run never reads as green.
func unfinished(selected catalogue.Selected, options *flags.Options) result.Scenario {
	return result.Scenario{
		ID:       selected.ID,
		Name:     options.TestName(selected.Scenario),
		Claim:    selected.Claim,
		Required: selected.Required,
		FailsAt:  selected.FailsAt,
		Bugs:     selected.AllBugs(),
		Result:   result.Interrupted,
		Message:  "the run ended before this scenario did",
	}
}

func (r *results) update(change func(*result.Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.run)
}

func (r *results) takeLeftoversFrom(open func() []ledger.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.leftovers = open
}

// distrust turns the passes of some scenarios into "could not test", also those that are yet to be stored.
func (r *results) distrust(scenarios []string, why string) {
	r.update(func(run *result.Run) {
		for _, id := range scenarios {
			r.distrusted[id] = why
		}
		if !strings.Contains(run.Message, why) {
			run.Message = strings.TrimSpace(run.Message + "\n" + why)
		}
	})
	r.publish()
}

// store puts a scenario's record into the run, and writes the reports.
func (r *results) store(record result.Scenario) {
	r.update(func(run *result.Run) {
		if i := slices.IndexFunc(run.Scenarios, func(s result.Scenario) bool { return s.ID == record.ID }); i >= 0 {
			run.Scenarios[i] = record
		} else {
			run.Scenarios = append(run.Scenarios, record)
		}
	})
	r.publish()
}

// snapshot returns the run as it stands, with its verdict.
func (r *results) snapshot() *result.Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.decided()
}

// decided is snapshot for a caller that holds the lock. [conclusion.Decide] makes the verdict.
func (r *results) decided() *result.Run {
	run := r.run
	run.Scenarios = slices.Clone(run.Scenarios)
	for i := range run.Scenarios {
		if s := &run.Scenarios[i]; s.Result == result.Passed && r.distrusted[s.ID] != "" {
			s.Result, s.Passes, s.Message = result.Inconclusive, 0, r.distrusted[s.ID]
		}
	}
	run.Seconds = seconds(run.Started)
	run.Leftovers = []string{}
	run.Unchecked = slices.Clone(run.Unchecked)
	if r.leftovers != nil {
		run.Leftovers = ledger.Describe(r.leftovers())
	}
	if r.session.Signals.Interrupted() {
		run.Verdict = result.Interrupted
	}
	conclusion.Decide(&run)
	return &run
}

// write holds the lock while it writes the reports, so that an older state never replaces a newer one.
func (r *results) write() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	run := r.decided()
	if err := report.Write(r.session.Artifacts, run, r.session.Options.Reports); err != nil {
		return err
	}
	data, err := r.session.Recording.Encode(*run)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(r.session.Artifacts, recording.FileName), data)
}

// publish writes the reports. If it cannot, the run goes on, and cannot pass.
func (r *results) publish() {
	err := r.write()
	if err == nil {
		return
	}
	r.session.Printer.Line(console.Bad, "cannot write the reports: %v", err)
	message := "the reports could not be written to the artifact directory"
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		message += ": " + errno.Error()
	}
	r.update(func(run *result.Run) { run.Message = message })
}

func seconds(since time.Time) float64 { return time.Since(since).Round(time.Millisecond).Seconds() }

package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/nodelife/nodelife/framework/internal/atomicfile"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/run/evidence"
	"github.com/nodelife/nodelife/framework/internal/version"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
)

// Selected is a scenario that the user asked for.
type Selected struct {
	scenario.Scenario
	// Required is true if a skip would not do.
	Required bool
}

// Request is what a run is asked to do.
type Request struct {
	Options Options
	// Planned lists the scenarios if they are known beforehand, so that an early end shows which never ran.
	Planned []Selected
	// Bug is the bug that selected them, if one did.
	Bug string
	// Limit, if set, is how long until the run interrupts itself.
	Limit time.Duration
	Out   io.Writer
}

// Runner runs one suite. Make it with New, and call RunSpecs.
type Runner struct {
	*session
	recorder *recorder
	planned  []Selected
	// workers is nil until the run has the cluster.
	workers *workers.Manager
	// forecast holds the demand of each scenario that was looked at, or nil if it will not run.
	forecast map[string]*workers.Demand
	// disturbed is true once a disruptive scenario has started.
	disturbed bool
	// awaitedCalm is true once the run has given the cluster, as it found it, a moment to settle.
	awaitedCalm bool

	// halted says why no further scenario may run.
	halted string
	// unclean says why no further disruptive scenario may run: changes are open that cleanup has yet to undo.
	unclean error
	// recheck holds the scenarios whose cleanup was put off, so that its effect on the other nodes is still to be checked.
	recheck []pendingCheck
	// kept is true when a failure was left for inspection.
	kept bool
	// networkProven is true while nothing has happened since every node reached the service network.
	networkProven bool

	mu  sync.Mutex
	run result.Run
	// open returns this run's open entries. It is nil until the run has the cluster.
	open func() []ledger.Entry
}

// New checks the user's settings and starts handling signals. Its errors are wrong usage, and nothing was touched.
func New(ctx context.Context, request Request) (*Runner, error) {
	if err := request.Options.validate(); err != nil {
		return nil, err
	}
	config, err := cluster.LoadKubeconfig(request.Options.Kubeconfig, request.Options.Context)
	if err != nil {
		return nil, err
	}
	t, err := newSession(ctx, request.Options, config, request.Out)
	if err != nil {
		return nil, err
	}
	t.recording = recording.NewRecorder(t.redactor)
	r := &Runner{session: t, planned: request.Planned, forecast: map[string]*workers.Demand{}, recorder: &recorder{printer: t.printer, redactor: t.redactor}}
	r.run = result.Run{Schema: result.Schema, Suite: version.String(), Bug: request.Bug, Started: time.Now().UTC(), Scenarios: []result.Scenario{}}
	for _, selected := range request.Planned {
		r.run.Scenarios = append(r.run.Scenarios, unfinished(selected))
	}
	if err := r.publish(); err != nil {
		t.signals.Stop()
		return nil, fmt.Errorf("cannot write to the artifact directory (see --artifact-dir): %w", err)
	}
	if request.Limit > 0 {
		time.AfterFunc(request.Limit, func() { t.signals.Interrupt("its time limit was reached") })
	}
	return r, nil
}

// unfinished is how a scenario stands in the reports until it ends, so that a killed run never reads as green.
func unfinished(selected Selected) result.Scenario {
	return result.Scenario{
		ID: selected.ID, Name: selected.TestName(), Claim: selected.Claim, Required: selected.Required, FailsAt: selected.FailsAt, Bugs: bugsOf(selected),
		Result: result.Interrupted, Message: "the run ended before this scenario did",
	}
}

func bugsOf(selected Selected) (bugs []result.Bug) {
	for _, bug := range selected.Bugs {
		bugs = append(bugs, result.Bug{ID: bug, FailsAt: selected.StagesOf(bug), Signatures: selected.BugSignatures[bug]})
	}
	return bugs
}

// start connects and takes the cluster. Call it from within Ginkgo's suite, which has by then subscribed to signals.
func (r *Runner) start() {
	r.signals.Reclaim()
	context.AfterFunc(r.signals.Work, func() {
		if r.signals.Interrupted() {
			r.report()
			r.printer.Line(console.Caution, "%v: reports are written, cleaning up; Ctrl-C again abandons that", context.Cause(r.signals.Work))
		}
	})
	err := r.takeCluster()
	if err == nil || r.signals.Interrupted() {
		return
	}
	r.halted = r.redactor.Clean(err.Error())
	r.update(func(run *result.Run) { run.Message = r.halted })
}

func (r *Runner) takeCluster() error {
	if err := r.connect(); err != nil {
		return err
	}
	c := r.client.Cluster
	r.client.Progress = r.recorder
	tested := result.Cluster{ID: c.ID(), Version: c.Version.Status.Desired.Version, Payload: c.Version.Status.Desired.Image, Platform: string(c.Platform())}
	r.update(func(run *result.Run) { run.Cluster = tested })
	r.printer.Line(console.Plain, "nodelife %s on OpenShift %s, platform %s, cluster %s", version.String(), tested.Version, tested.Platform, tested.ID)
	r.tick(r.recorder.noticeSteps)
	if err := r.writeClusterData(r.signals.Work); err != nil {
		r.printer.Line(console.Caution, "%v", err) // Sippy then goes by the job's name.
	}

	if err := r.client.CheckSource(r.signals.Work); err != nil {
		return err
	}
	saved, err := r.readCopy()
	if err != nil {
		return err
	}
	if len(saved.Entries) > 0 && saved.ClusterID != c.ID() {
		return fmt.Errorf("%s lists what a run left of cluster %s: clean that up, or choose another --artifact-dir", filepath.Join(r.artifacts, ledger.FileName), saved.ClusterID)
	}
	if err := r.claim(r.artifacts); err != nil {
		return err
	}
	if left := r.client.Ledger.Entries(); len(left) > 0 {
		r.unclean = fmt.Errorf("an earlier run left changes in this cluster\n\n  %s\n\nto remove them, run: %s",
			strings.Join(ledger.Describe(left), "\n  "), r.command("cleanup"))
		r.printer.Line(console.Caution, "only harmless scenarios can run, as %v", r.unclean)
	}
	r.client.Unchecked, r.client.Cloned = r.noteUnchecked, r.noteClone
	r.client.RepelWorkloads(r.signals.Cleanup, func(err error) { r.printer.Line(console.Caution, "%v", err) })
	r.workers = workers.New(r.client, r.options.MaxExtraWorkers, r.options.FreshWorkers)
	r.update(func(*result.Run) { r.open = r.client.Ledger.Own })
	return nil
}

// noteUnchecked gives a claim to the scenario that is under way, or else to the run.
func (r *Runner) noteUnchecked(claim string) {
	if claim = r.redactor.Clean(claim); !r.recorder.unchecked(claim) {
		r.update(func(run *result.Run) {
			if !slices.Contains(run.Unchecked, claim) {
				run.Unchecked = append(run.Unchecked, claim)
			}
		})
	}
}

// finish cleans up, writes the reports for the last time and prints the verdict.
func (r *Runner) finish() *result.Run {
	defer r.signals.Stop()
	if r.open != nil && !r.kept && !r.lostLease() {
		r.printer.Restart()
		r.undoAll()
	}
	if r.open != nil && r.lostLease() {
		r.standDown()
	}
	r.release()
	r.report()
	run := r.snapshot()
	r.summarise(run)
	return run
}

func (r *Runner) undoAll() {
	if len(r.recheck) > 0 {
		// The namespace stays for the probes.
		r.undo(slices.DeleteFunc(r.open(), func(entry ledger.Entry) bool { return entry.Namespace != nil }))
		r.recheckBystanders()
		r.undo(slices.DeleteFunc(r.open(), func(entry ledger.Entry) bool { return entry.Namespace == nil }))
	} else {
		r.undo(r.open())
	}
	if len(r.open()) == 0 && r.disturbed {
		r.awaitCalm(r.signals.Work, true)
	}
}

// standDown ends a run that has lost the lease. What it remembers is out of date, so it reports what the cluster's ledger holds.
func (r *Runner) standDown() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.signals.Cleanup), 10*time.Second)
	defer cancel()
	left := r.open()
	if doc, err := ledger.Read(ctx, r.client.Cluster); err == nil {
		left = slices.DeleteFunc(doc.Entries, func(entry ledger.Entry) bool { return entry.Run != r.client.Ledger.Mark() })
	}
	r.update(func(run *result.Run) {
		run.Message = ledger.ErrLeaseLost.Error() + ", so this run changed nothing more"
		r.open = func() []ledger.Entry { return left }
	})
}

func (r *Runner) update(change func(*result.Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.run)
}

// store puts a scenario's record into the run, and writes the reports.
func (r *Runner) store(record result.Scenario) {
	r.update(func(run *result.Run) {
		if i := slices.IndexFunc(run.Scenarios, func(s result.Scenario) bool { return s.ID == record.ID }); i >= 0 {
			run.Scenarios[i] = record
		} else {
			run.Scenarios = append(run.Scenarios, record)
		}
	})
	r.report()
}

func (r *Runner) snapshot() *result.Run {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.decided()
}

func (r *Runner) decided() *result.Run {
	run := r.run
	run.Scenarios = slices.Clone(run.Scenarios)
	run.Seconds = seconds(run.Started)
	run.Leftovers = []string{}
	run.Unchecked = slices.Clone(run.Unchecked)
	if r.open != nil {
		run.Leftovers = ledger.Describe(r.open())
	}
	if r.signals.Interrupted() {
		run.Verdict = result.Interrupted
	}
	run.Decide()
	return &run
}

// publish holds the lock while it writes, so that an older state never replaces a newer one.
func (r *Runner) publish() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	run := r.decided()
	if err := report.Write(r.artifacts, run, r.options.Reports); err != nil {
		return err
	}
	data, err := r.recording.Encode(*run)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(r.artifacts, recording.FileName), data)
}

func (r *Runner) report() {
	if err := r.publish(); err != nil {
		r.printer.Line(console.Bad, "cannot write the reports: %v", err)
		message := "the reports could not be written to the artifact directory"
		if cause, ok := errors.AsType[syscall.Errno](err); ok {
			message += ": " + cause.Error()
		}
		r.update(func(run *result.Run) { run.Message = message })
	}
}

// clearEvidence removes what an earlier run into the same directory saved for a scenario.
func (r *Runner) clearEvidence(id string) {
	if err := os.RemoveAll(filepath.Join(r.artifacts, evidence.Folder, id)); err != nil {
		r.printer.Line(console.Caution, "cannot clear old evidence: %v", err)
	}
}

func seconds(since time.Time) float64 { return time.Since(since).Round(time.Millisecond).Seconds() }

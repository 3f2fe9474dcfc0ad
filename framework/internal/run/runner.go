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
	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/diagnose/evidence"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/report/console"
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
	// planned is in the order in which the main lane comes to them.
	planned []Selected
	// main is nil until the run has connected.
	main     *lane
	standing sharedStanding
	// joins is nil under --repeat, which is for counting how often something fails.
	joins *attempt.Joins
	// overlapped holds the IDs of the scenarios that ran, or are to run, in other lanes than the main one.
	overlapped map[string]bool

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
	r := &Runner{session: t, planned: request.Planned, overlapped: map[string]bool{}}
	if request.Options.Repeat == 1 {
		r.joins = &attempt.Joins{}
	}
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
		ID: selected.ID, Name: selected.TestName(), Claim: selected.Claim, Required: selected.Required, FailsAt: selected.FailsAt, Bugs: selected.AllBugs(),
		Result: result.Interrupted, Message: "the run ended before this scenario did",
	}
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
	why := r.redactor.Clean(err.Error())
	r.standing.halt(why)
	r.update(func(run *result.Run) { run.Message = why })
}

func (r *Runner) takeCluster() error {
	if err := r.connect(); err != nil {
		return err
	}
	c := r.client.Cluster
	r.main = r.newLane(r.client, r.printer, r.options.MaxExtraWorkers)
	r.main.later = r.laterInMain
	tested := result.Cluster{ID: c.ID(), Version: c.Version.Status.Desired.Version, Payload: c.Version.Status.Desired.Image, Platform: string(c.Platform())}
	r.noteVariant(r.signals.Work)
	r.update(func(run *result.Run) { run.Cluster = tested })
	r.printer.Line(console.Plain, "nodelife %s on OpenShift %s, platform %s, cluster %s", version.String(), tested.Version, tested.Platform, tested.ID)
	r.tick(r.main.recorder.noticeSteps)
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
		unclean := fmt.Errorf("an earlier run left changes in this cluster\n\n  %s\n\nto remove them, run: %s",
			strings.Join(ledger.Describe(left), "\n  "), r.command("cleanup"))
		r.printer.Line(console.Caution, "only harmless scenarios can run, as %v", unclean)
		r.standing.set(func(now *standing) { now.unclean = unclean })
	}
	r.client.RepelWorkloads(r.signals.Cleanup, func(err error) { r.printer.Line(console.Caution, "%v", err) })
	r.update(func(*result.Run) { r.open = r.client.Ledger.Own })
	return nil
}

// laterInMain returns the planned scenarios after one that are left to the main lane.
func (r *Runner) laterInMain(after Selected, _ bool) []Selected {
	position := slices.IndexFunc(r.planned, func(other Selected) bool { return other.ID == after.ID })
	return slices.DeleteFunc(slices.Clone(r.planned[position+1:]), func(other Selected) bool { return r.overlapped[other.ID] })
}

// finish cleans up, writes the reports for the last time and prints the verdict.
func (r *Runner) finish() *result.Run {
	defer r.signals.Stop()
	if r.open != nil && !r.standing.get().kept && !r.lostLease() {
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
	now := r.standing.get()
	if len(now.recheck) > 0 {
		// The namespace stays for the probes.
		r.undo(slices.DeleteFunc(r.open(), func(entry ledger.Entry) bool { return entry.Namespace != nil }))
		r.main.recheckBystanders(now.recheck)
		r.undo(slices.DeleteFunc(r.open(), func(entry ledger.Entry) bool { return entry.Namespace == nil }))
	} else {
		r.undo(r.open())
	}
	if len(r.open()) == 0 && now.disturbed {
		r.main.awaitCalm(r.signals.Work, true)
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
	conclusion.Decide(&run)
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
func (r *Runner) clearEvidence(folder string) {
	if err := os.RemoveAll(filepath.Join(r.artifacts, evidence.Folder, folder)); err != nil {
		r.printer.Line(console.Caution, "cannot clear old evidence: %v", err)
	}
}

func seconds(since time.Time) float64 { return time.Since(since).Round(time.Millisecond).Seconds() }

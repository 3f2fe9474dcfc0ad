// Package run is nodelife run. It takes the cluster, gives each scenario its turn, and keeps the reports current.
//
// Start at life.go, which has one repeat of one scenario in its six steps. A series is all the repeats of a scenario,
// and a lane runs one series after another. A serial run has only the main lane; parallel.go adds others.
package run

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/attempt"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/observe/health"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/session"
	"github.com/nodelife/nodelife/framework/internal/version"
	"github.com/nodelife/nodelife/framework/result"
)

// Request is what a run is asked to do.
type Request struct {
	Options flags.Options
	// Planned lists the scenarios if they are known beforehand, so that an early end shows which never ran.
	Planned []catalogue.Selected
	// Bug is the bug that selected them, if one did.
	Bug string
	// Limit, if set, is how long until the run interrupts itself.
	Limit time.Duration
	Out   io.Writer
}

// Runner runs one suite. Make it with New, and call RunSpecs.
type Runner struct {
	session *session.Session
	results *results
	state   sharedState
	bug     string
	// planned is in the order in which the main lane comes to them.
	planned []catalogue.Selected
	// main is nil until the run has connected.
	main *lane
	// hasLedger is true once the run has taken the cluster, and may have something to undo.
	hasLedger bool
	// joins is nil under --repeat and --interrupt, which are for counting how often something fails, and when.
	joins *attempt.Joins
	// baseline is the probe of the other nodes with which scenarios begin.
	baseline attempt.Baseline
	// inLanes holds the IDs of the scenarios that ran, or are to run, in other lanes than the main one.
	inLanes map[string]bool
}

// New checks the user's settings and starts handling signals. Its errors are wrong usage, and nothing was touched.
func New(ctx context.Context, request Request) (*Runner, error) {
	if err := request.Options.ValidateRun(); err != nil {
		return nil, err
	}
	config, err := cluster.LoadKubeconfig(request.Options.Kubeconfig, request.Options.Context)
	if err != nil {
		return nil, err
	}
	s, err := session.New(ctx, request.Options, config, request.Out)
	if err != nil {
		return nil, err
	}
	s.Recording = recording.NewRecorder(s.Redactor)
	r := &Runner{session: s, results: newResults(s, request), bug: request.Bug, planned: request.Planned, inLanes: map[string]bool{}}
	if request.Options.Repeat == 1 && !request.Options.Interrupted() {
		r.joins = &attempt.Joins{}
	}
	if err := r.results.write(); err != nil {
		s.Signals.Stop()
		return nil, fmt.Errorf("cannot write to the artifact directory (see --artifact-dir): %w", err)
	}
	if request.Limit > 0 {
		time.AfterFunc(request.Limit, func() { s.Signals.Interrupt("its time limit was reached") })
	}
	return r, nil
}

// start connects and takes the cluster. Call it from within Ginkgo's suite, which has by then subscribed to signals.
func (r *Runner) start() {
	signals := r.session.Signals
	signals.Reclaim()
	context.AfterFunc(signals.Work, func() {
		if signals.Interrupted() {
			r.results.publish()
			r.caution("%v: reports are written, cleaning up; Ctrl-C again abandons that", context.Cause(signals.Work))
		}
	})
	err := r.connect(signals.Work)
	if err == nil {
		err = r.takeCluster(signals.Work)
	}
	if err == nil || signals.Interrupted() {
		return
	}
	why := r.session.Redactor.Clean(err.Error())
	r.state.halt(why)
	r.results.update(func(run *result.Run) { run.Message = why })
}

// connect opens the main lane, and records which cluster is being tested.
func (r *Runner) connect(ctx context.Context) error {
	s := r.session
	if err := s.Connect(); err != nil {
		return err
	}
	r.main = r.newLane(s.Client, s.Printer, s.Options.MaxExtraWorkers)
	r.main.later = r.laterInMain
	r.noteVariant(ctx)
	r.noteNodes()
	tested := session.Describe(s.Client.Cluster)
	r.results.update(func(run *result.Run) { run.Cluster = tested })
	s.Printer.Line(console.Plain, "nodelife %s on OpenShift %s, platform %s, cluster %s",
		version.String(), tested.Version, tested.Platform, tested.ID)
	s.Tick(r.main.recorder.NoticeSteps)
	if err := r.writeClusterData(ctx); err != nil {
		r.caution("%v", err) // Sippy then goes by the job's name.
	}
	return s.Client.CheckSource(ctx)
}

// takeCluster takes the lease and opens the ledger.
func (r *Runner) takeCluster(ctx context.Context) error {
	s := r.session
	saved, err := s.ReadCopy()
	if err != nil {
		return err
	}
	if len(saved.Entries) > 0 && saved.ClusterID != s.Client.Cluster.ID() {
		return fmt.Errorf("%s lists what a run left of cluster %s: clean that up, or choose another --artifact-dir",
			filepath.Join(s.Artifacts, ledger.FileName), saved.ClusterID)
	}
	if err := s.Claim(ctx, s.Artifacts); err != nil {
		return err
	}
	if left := s.Client.Ledger.Entries(); len(left) > 0 {
		unclean := fmt.Errorf("an earlier run left changes in this cluster\n\n  %s\n\nto remove them, run: %s",
			strings.Join(ledger.Describe(left), "\n  "), s.Options.Command("cleanup"))
		r.caution("only harmless scenarios can run, as %v", unclean)
		r.state.update(func(now *runState) { now.unclean = unclean })
	}
	s.Client.RepelWorkloads(s.Signals.Cleanup, func(err error) { r.caution("%v", err) })
	r.hasLedger = true
	r.results.takeLeftoversFrom(s.Client.Ledger.Own)
	return nil
}

// laterInMain returns the planned scenarios after one that are left to the main lane.
func (r *Runner) laterInMain(after catalogue.Selected, _ bool) []catalogue.Selected {
	position := slices.IndexFunc(r.planned, func(other catalogue.Selected) bool { return other.ID == after.ID })
	return slices.DeleteFunc(slices.Clone(r.planned[position+1:]), func(other catalogue.Selected) bool { return r.inLanes[other.ID] })
}

// finish cleans up, writes the reports for the last time and prints the verdict.
func (r *Runner) finish() *result.Run {
	s := r.session
	defer s.Signals.Stop()
	if r.hasLedger && !r.state.get().kept && !s.LostLease() {
		r.undoAll(s.Signals.Work)
	}
	if r.hasLedger && s.LostLease() {
		r.standDown(context.WithoutCancel(s.Signals.Cleanup))
	}
	s.Release()
	r.results.publish()
	run := r.results.snapshot()
	s.Summarise(run)
	return run
}

func (r *Runner) undoAll(ctx context.Context) {
	s, now := r.session, r.state.get()
	open := s.Client.Ledger.Own
	isNamespace := func(entry ledger.Entry) bool { return entry.Namespace != nil }
	if len(now.recheck) > 0 {
		// The namespace stays for the probes.
		s.Undo(s.Client, s.Printer, slices.DeleteFunc(open(), isNamespace))
		r.recheckBystanders(ctx, now.recheck)
		s.Undo(s.Client, s.Printer, slices.DeleteFunc(open(), func(entry ledger.Entry) bool { return !isNamespace(entry) }))
	} else {
		s.Undo(s.Client, s.Printer, open())
	}
	if len(open()) == 0 && now.disturbed {
		r.main.awaitCalm(ctx, health.PoolSettled)
	}
}

// standDown ends a run that has lost the lease. What it remembers is out of date, so it reports what the cluster's ledger holds.
func (r *Runner) standDown(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	client := r.session.Client
	left := client.Ledger.Own()
	if doc, err := ledger.Read(ctx, client.Cluster); err == nil {
		left = slices.DeleteFunc(doc.Entries, func(entry ledger.Entry) bool { return entry.Run != client.Ledger.Mark() })
	}
	r.results.update(func(run *result.Run) {
		run.Message = ledger.ErrLeaseLost.Error() + ", so this run changed nothing more"
	})
	r.results.takeLeftoversFrom(func() []ledger.Entry { return left })
}

func (r *Runner) caution(format string, args ...any) {
	r.session.Printer.Line(console.Caution, format, args...)
}

// Package watch is nodelife watch. It feeds package monitor from a live cluster, and writes the reports.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"sync"
	"time"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/conclusion"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/observe/monitor"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/timeline"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/session"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/internal/version"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// publishEvery is how stale the reports may be that a killed watch leaves.
const publishEvery = time.Minute

// Request is what a watch is asked to do. With neither For nor UntilUpgraded it ends only on a signal.
type Request struct {
	Options       flags.Options
	For           time.Duration
	UntilUpgraded bool
	Out           io.Writer
}

// watcher feeds a monitor from a live cluster. It never writes to the cluster.
type watcher struct {
	session *session.Session
	request Request
	cluster *cluster.Connection
	// helpers are the goroutines that read the version and investigate findings.
	helpers sync.WaitGroup

	// mu guards the rest. Stream is nil before the cluster has been reached and after the end.
	mu      sync.Mutex
	monitor *monitor.Monitor
	stream  *recording.Stream
	run     result.Run
}

// Run judges a cluster until the request's end, and writes the reports. Its errors are wrong usage.
func Run(ctx context.Context, request Request) (*result.Run, error) {
	config, err := cluster.LoadKubeconfig(request.Options.Kubeconfig, request.Options.Context)
	if err != nil {
		return nil, err
	}
	s, err := session.New(ctx, request.Options, config, request.Out)
	if err != nil {
		return nil, err
	}
	defer s.Signals.Stop()
	w := &watcher{session: s, request: request, monitor: monitor.New(monitor.Settings{Invariants: request.Options.Suite.Invariants})}
	w.run = result.Run{Schema: result.Schema, Suite: version.String(), Started: time.Now().UTC()}
	if _, err := w.publish(result.Interrupted); err != nil {
		return nil, fmt.Errorf("cannot write to the artifact directory (see --artifact-dir): %w", err)
	}
	if err := w.watch(); err != nil {
		w.run.Message = w.session.Redactor.Clean(err.Error())
	}
	w.session.Release()
	run, err := w.publish("")
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stream != nil {
		err, w.stream = errors.Join(err, w.stream.Close(*run)), nil
	}
	if err != nil {
		w.session.Printer.Line(console.Caution, "cannot write to the artifact directory: %v", err)
	}
	w.session.Summarise(run)
	return run, nil
}

// watch returns why it could not test, if so.
func (w *watcher) watch() error {
	ctx, stop := context.WithCancel(w.session.Signals.Work)
	defer stop()
	if err := w.open(ctx); err != nil {
		return err
	}
	feed, err := timeline.Follow(ctx, w.cluster, w.apply)
	if err != nil {
		return err
	}
	w.note(time.Now(), recording.Note{Version: new(versionOf(w.cluster.Version))})
	w.note(time.Now(), recording.Note{Connectivity: new(true)})
	w.session.Printer.Timed(console.Plain, "the watch has read the cluster, and judges what happens from now on")
	w.helpers.Go(func() { w.followVersion(ctx) })
	w.session.Tick(func() {})
	unfinished := w.follow(ctx, feed)

	stop()
	w.note(time.Now(), recording.Note{Tick: true})
	w.with((*monitor.Monitor).End)
	w.run.Seconds = time.Since(w.run.Started).Seconds()
	w.investigate()
	w.helpers.Wait()
	switch {
	case unfinished == "" || !w.request.UntilUpgraded:
	case w.session.Signals.Interrupted():
		why := "the watch was stopped, and " + unfinished
		w.run.Unchecked = []string{conclusion.Unchecked{Stage: stage.MachineConfig, Claim: "how the upgrade would end", Why: why}.String()}
	default:
		return fmt.Errorf("the time of --for has run out, and %s", unfinished)
	}
	return nil
}

func (w *watcher) open(ctx context.Context) (err error) {
	if w.cluster, err = cluster.Connect(ctx, w.session.Config); err != nil {
		return err
	}
	c := w.cluster
	c.GuardWrites(func(context.Context) error { return cluster.ErrReadOnly })
	traits := facts.DefaultTraits(c.Platform())
	timeouts := wait.DefaultTimeouts(traits)
	maps.Copy(timeouts, w.session.Options.Timeouts)
	metal := wait.MetalTimeouts(w.session.Options.Timeouts)
	w.run.Cluster = session.Describe(c)
	w.run.Variant = w.session.VariantOf(ctx, c)
	w.session.Printer.Line(console.Plain, "nodelife %s watches OpenShift %s, platform %s, cluster %s",
		version.String(), w.run.Cluster.Version, c.Platform(), c.ID())
	w.monitor = monitor.New(monitor.Settings{
		Platform: c.Platform(), Traits: traits, Timeouts: timeouts, MetalTimeouts: metal, Invariants: w.session.Options.Suite.Invariants,
		Say: func(outcome result.Outcome, line string) { w.session.Printer.Timed(console.Tones[outcome], "%s", line) },
	})
	limits := recording.Watch{Timeouts: timeouts, MetalTimeouts: metal}
	w.stream, err = recording.NewStream(w.session.Artifacts, w.session.Redactor, c.Platform(), traits, limits)
	return err
}

// follow keeps the monitor's clock until the watch is to end. It returns why an upgrade is not over, or "".
func (w *watcher) follow(ctx context.Context, feed *timeline.Timeline) (unfinished string) {
	api := newConnectivity(feed)
	began := time.Now()
	published, unfinishedAt := began, began
	for {
		stopped, now := cluster.Sleep(ctx, monitor.Tick) != nil, time.Now()
		if at, changed := api.look(now); changed && !stopped { // The end of ctx has closed the watches.
			w.note(at, recording.Note{Connectivity: new(api.seeing)})
		}
		w.note(now, recording.Note{Tick: true})
		w.with(func(m *monitor.Monitor) {
			unfinished = m.NotUpgraded()
			w.session.Printer.Waiting("watch", m.Status())
		})
		w.investigate()
		if unfinished != "" {
			unfinishedAt = now
		}
		upgraded := w.request.UntilUpgraded && unfinished == "" && now.Sub(unfinishedAt) >= w.session.Options.Settle
		if stopped || upgraded || (w.request.For > 0 && now.Round(0).Sub(began.Round(0)) >= w.request.For) {
			w.session.Printer.Waiting("watch", "")
			return unfinished
		}
		if now.Sub(published) >= publishEvery {
			published = now
			_, _ = w.publish(result.Interrupted) // The last attempt says if the directory cannot be written.
		}
	}
}

func (w *watcher) with(use func(*monitor.Monitor)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	use(w.monitor)
}

func (w *watcher) apply(kind state.Kind, event store.Event) {
	w.with(func(m *monitor.Monitor) {
		if w.stream != nil && !m.Ended() {
			now := time.Now()
			m.Apply(now, event)
			w.stream.Event(now, kind, event)
		}
	})
}

func (w *watcher) note(at time.Time, note recording.Note) {
	w.with(func(m *monitor.Monitor) {
		m.Note(at, note)
		w.stream.Note(at, note)
	})
}

// publish writes the reports. Until the end their verdict is Interrupted, so that a killed watch never reads as green.
func (w *watcher) publish(verdict result.Outcome) (*result.Run, error) {
	run := w.run
	run.Verdict = verdict
	if run.Seconds == 0 {
		run.Seconds = time.Since(run.Started).Seconds()
	}
	w.with(func(m *monitor.Monitor) { m.Fill(&run, w.session.Redactor.Clean) })
	return &run, report.Write(w.session.Artifacts, &run, w.session.Options.Reports)
}

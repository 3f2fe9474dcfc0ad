package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"syscall"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/text"
)

// session is a process's sole use of a cluster, which a run and a cleanup both need.
type session struct {
	options   Options
	config    *rest.Config
	artifacts string
	redactor  text.Redactor
	signals   *signalHandler
	printer   *console.Printer

	// recording is nil for a cleanup.
	recording *recording.Recorder

	client *change.Client
	lease  *ledger.Lease

	stopTicking  context.CancelFunc
	ticking      sync.WaitGroup
	warnedOfCopy sync.Once
}

func newSession(ctx context.Context, options Options, config *rest.Config, out io.Writer) (*session, error) {
	artifacts, err := options.Artifacts()
	if err != nil {
		return nil, fmt.Errorf("finding the artifact directory: %w", err)
	}
	t := &session{options: options, config: config, artifacts: artifacts, signals: listenForSignals(ctx), stopTicking: func() {}}
	t.redactor = cluster.Redactor(config)
	t.printer = console.New(out, t.redactor, func(err error) {
		// A log on a full disk is no wish to stop.
		if !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
			t.signals.Interrupt("its output was closed")
		}
	})
	return t, nil
}

// tick keeps the progress display alive, calling also before each refresh.
func (t *session) tick(also func()) {
	var ctx context.Context
	ctx, t.stopTicking = context.WithCancel(t.signals.Cleanup)
	t.ticking.Go(func() {
		for cluster.Sleep(ctx, 200*time.Millisecond) == nil {
			also()
			t.printer.Tick(time.Now())
		}
	})
}

// connect opens the client. Its informers outlive an interruption, as cleanup needs them.
func (t *session) connect() error {
	ctx, giveUp := context.WithCancelCause(t.signals.Cleanup)
	defer context.AfterFunc(t.signals.Work, func() { giveUp(context.Cause(t.signals.Work)) })()
	settings := t.options.clientSettings()
	settings.Recorder = t.recording
	s, err := change.Open(ctx, t.config, settings)
	if err != nil {
		return err
	}
	t.client = s
	return nil
}

// claim takes the lease and then opens the ledger, which only its holder may write.
func (t *session) claim(copyDir string) (err error) {
	t.lease, err = ledger.AcquireLease(t.signals.Work, t.client.Cluster.Kube.CoordinationV1().Leases(metav1.NamespaceDefault),
		func(holder string) {
			t.printer.Line(console.Caution, "the cluster's lease is held by %s; watching for up to a minute whether it is alive", holder)
		},
		// The ledger is now the new holder's to undo.
		func() { t.signals.Abort(ledger.ErrLeaseLost) })
	if err != nil {
		return err
	}
	t.client.Cluster.GuardWrites(t.lease.Confirm)
	if t.client.Ledger, err = ledger.Open(t.signals.Work, t.client.Cluster, copyDir); err != nil {
		return err
	}
	t.client.Ledger.CopyFailed = t.copyFailed
	return nil
}

func (t *session) lostLease() bool {
	return errors.Is(context.Cause(t.signals.Cleanup), ledger.ErrLeaseLost)
}

// copyFailed says once that the ledger's copy is not being kept.
func (t *session) copyFailed(err error) {
	t.warnedOfCopy.Do(func() {
		t.printer.Line(console.Caution, "going on without the ledger's copy, as the artifact directory cannot be used: %v", err)
	})
}

// readCopy returns the ledger's copy. A directory that cannot be read has none; a copy that is damaged is an error.
func (t *session) readCopy() (ledger.Document, error) {
	saved, err := ledger.ReadCopy(t.artifacts)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		t.copyFailed(err)
		return ledger.Document{}, nil
	}
	return saved, err
}

// undo reverses entries, and reports whether it closed them all.
func (t *session) undo(entries []ledger.Entry) bool {
	return t.undoThrough(t.client, t.printer, entries)
}

func (t *session) undoThrough(client *change.Client, printer *console.Printer, entries []ledger.Entry) bool {
	defer printer.Waiting("cleanup", "")
	err := client.UndoAll(t.signals.Cleanup, entries, func(entry ledger.Entry) {
		printer.Timed(console.Plain, "cleaning up: %s", entry)
		printer.Waiting("cleanup", entry.String())
	})
	if err != nil && !errors.Is(context.Cause(t.signals.Cleanup), errAbandoned) && !t.lostLease() {
		printer.Line(console.Bad, "cleanup is incomplete: %v", err)
	}
	return err == nil
}

// release gives the cluster up, quickly even if cleanup was abandoned.
func (t *session) release() {
	t.stopTicking()
	t.ticking.Wait()
	if t.lease == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.signals.Cleanup), 5*time.Second)
	defer cancel()
	if err := t.lease.Release(ctx); err != nil {
		t.printer.Line(console.Caution, "%v", err)
	}
}

// command writes a nodelife command line that would reach the same cluster.
func (t *session) command(words ...string) string {
	if t.options.Kubeconfig != "" {
		words = append(words, "--kubeconfig", t.options.Kubeconfig)
	}
	if t.options.Context != "" {
		words = append(words, "--context", t.options.Context)
	}
	line := "nodelife"
	for _, word := range words {
		line += " " + text.ShellWord(word)
	}
	return line
}

func (t *session) printLeftovers(leftovers []string) {
	t.printer.Line(console.Bad, "left in the cluster:")
	for _, leftover := range leftovers {
		t.printer.Line(console.Plain, "  %s", leftover)
	}
	t.printer.Line(console.Plain, "to remove it all, run: %s", t.command("cleanup"))
}

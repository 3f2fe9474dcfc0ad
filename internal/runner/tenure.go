package runner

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

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/interrupt"
	"github.com/nodelife/nodelife/internal/lease"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/progress"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/text"
	"github.com/nodelife/nodelife/internal/undo"
)

// tenure is a process's sole use of a cluster, which a run and a cleanup both need.
type tenure struct {
	options   Options
	adapters  site.Adapters
	config    *rest.Config
	artifacts string
	redactor  text.Redactor
	signals   *interrupt.Handler
	printer   *progress.Printer

	site  *site.Site
	lease *lease.Lease

	stopTicking  context.CancelFunc
	ticking      sync.WaitGroup
	warnedOfCopy sync.Once
}

func newTenure(ctx context.Context, options Options, adapters site.Adapters, config *rest.Config, out io.Writer) (*tenure, error) {
	artifacts, err := options.Artifacts()
	if err != nil {
		return nil, fmt.Errorf("finding the artifact directory: %w", err)
	}
	t := &tenure{options: options, adapters: adapters, config: config, artifacts: artifacts, signals: interrupt.Listen(ctx), stopTicking: func() {}}
	t.redactor = cluster.Redactor(config)
	t.printer = progress.New(out, t.redactor, func(err error) {
		// A log on a full disk is no wish to stop.
		if !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
			t.signals.Interrupt("its output was closed")
		}
	})
	return t, nil
}

// tick keeps the progress display alive, calling also before each refresh.
func (t *tenure) tick(also func()) {
	var ctx context.Context
	ctx, t.stopTicking = context.WithCancel(t.signals.Cleanup)
	t.ticking.Go(func() {
		for cluster.Sleep(ctx, 200*time.Millisecond) == nil {
			also()
			t.printer.Tick(time.Now())
		}
	})
}

// connect opens the site. Its informers outlive an interruption, as cleanup needs them.
func (t *tenure) connect() error {
	ctx, giveUp := context.WithCancelCause(t.signals.Cleanup)
	defer context.AfterFunc(t.signals.Work, func() { giveUp(context.Cause(t.signals.Work)) })()
	s, err := site.Open(ctx, t.config, t.adapters, t.options.Timeouts)
	if err != nil {
		return err
	}
	s.Image = t.options.Image
	t.site = s
	return nil
}

// claim takes the lease and then opens the ledger, which only its holder may write.
func (t *tenure) claim(copyDir string) (err error) {
	t.lease, err = lease.Acquire(t.signals.Work, t.site.Cluster.Kube.CoordinationV1().Leases(metav1.NamespaceDefault),
		func(holder string) {
			t.printer.Line(progress.Caution, "the cluster's lease is held by %s; watching for up to a minute whether it is alive", holder)
		},
		// The ledger is now the new holder's to undo.
		func() { t.signals.Abort(lease.ErrLost) })
	if err != nil {
		return err
	}
	t.site.Cluster.GuardWrites(t.lease.Confirm)
	if t.site.Ledger, err = ledger.Open(t.signals.Work, t.site.Cluster, copyDir); err != nil {
		return err
	}
	t.site.Ledger.CopyFailed = t.copyFailed
	return nil
}

func (t *tenure) lostLease() bool { return errors.Is(context.Cause(t.signals.Cleanup), lease.ErrLost) }

// copyFailed says once that the ledger's copy is not being kept.
func (t *tenure) copyFailed(err error) {
	t.warnedOfCopy.Do(func() {
		t.printer.Line(progress.Caution, "going on without the ledger's copy, as the artifact directory cannot be used: %v", err)
	})
}

// readCopy returns the ledger's copy. A directory that cannot be read has none; a copy that is damaged is an error.
func (t *tenure) readCopy() (ledger.Document, error) {
	saved, err := ledger.ReadCopy(t.artifacts)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		t.copyFailed(err)
		return ledger.Document{}, nil
	}
	return saved, err
}

// undo reverses entries, and reports whether it closed them all.
func (t *tenure) undo(entries []ledger.Entry) bool {
	defer t.printer.Waiting("cleanup", "")
	err := undo.All(t.signals.Cleanup, t.site, entries, func(entry ledger.Entry) {
		t.printer.Timed(progress.Plain, "cleaning up: %s", entry)
		t.printer.Waiting("cleanup", entry.String())
	})
	if err != nil && !errors.Is(context.Cause(t.signals.Cleanup), interrupt.ErrAbandoned) && !t.lostLease() {
		t.printer.Line(progress.Bad, "cleanup is incomplete: %v", err)
	}
	return err == nil
}

// release gives the cluster up, quickly even if cleanup was abandoned.
func (t *tenure) release() {
	t.stopTicking()
	t.ticking.Wait()
	if t.lease == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.signals.Cleanup), 5*time.Second)
	defer cancel()
	if err := t.lease.Release(ctx); err != nil {
		t.printer.Line(progress.Caution, "%v", err)
	}
}

// command writes a nodelife command line that would reach the same cluster.
func (t *tenure) command(words ...string) string {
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

func (t *tenure) printLeftovers(leftovers []string) {
	t.printer.Line(progress.Bad, "left in the cluster:")
	for _, leftover := range leftovers {
		t.printer.Line(progress.Plain, "  %s", leftover)
	}
	t.printer.Line(progress.Plain, "to remove it all, run: %s", t.command("cleanup"))
}

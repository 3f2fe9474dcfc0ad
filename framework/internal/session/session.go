// Package session is what run, watch and cleanup share: the signals, the printer, the connection and the lease.
package session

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
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

// Session is a process's use of a cluster.
type Session struct {
	Options flags.Options
	Config  *rest.Config
	// Artifacts is the artifact directory, as an absolute path.
	Artifacts string
	Redactor  text.Redactor
	Signals   *Signals
	Printer   *console.Printer
	// Recording is set by a run before it connects.
	Recording *recording.Recorder
	// Client is nil before [Session.Connect].
	Client *change.Client

	lease        *ledger.Lease
	stopTicking  context.CancelFunc
	ticking      sync.WaitGroup
	warnedOfCopy sync.Once
}

// New starts handling signals, and does not touch the cluster yet.
func New(ctx context.Context, options flags.Options, config *rest.Config, out io.Writer) (*Session, error) {
	artifacts, err := options.Artifacts()
	if err != nil {
		return nil, fmt.Errorf("finding the artifact directory: %w", err)
	}
	s := &Session{
		Options:     options,
		Config:      config,
		Artifacts:   artifacts,
		Redactor:    cluster.Redactor(config, options.ConfigFile.Secrets...),
		Signals:     listenForSignals(ctx),
		stopTicking: func() {},
	}
	s.Printer = console.New(out, s.Redactor, func(err error) {
		// A log on a full disk is no request to stop.
		if !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
			s.Signals.Interrupt("its output was closed")
		}
	})
	return s, nil
}

// Tick keeps the progress display alive, and calls beforeRefresh each time.
func (s *Session) Tick(beforeRefresh func()) {
	var ctx context.Context
	ctx, s.stopTicking = context.WithCancel(s.Signals.Cleanup)
	s.ticking.Go(func() {
		for cluster.Sleep(ctx, 200*time.Millisecond) == nil {
			beforeRefresh()
			s.Printer.Tick(time.Now())
		}
	})
}

// Connect opens the client. Its informers outlive an interruption, as cleanup needs them.
func (s *Session) Connect() (err error) {
	ctx, giveUp := context.WithCancelCause(s.Signals.Cleanup)
	defer context.AfterFunc(s.Signals.Work, func() { giveUp(context.Cause(s.Signals.Work)) })()
	settings := s.Options.ClientSettings()
	settings.Recorder = s.Recording
	s.Client, err = change.Open(ctx, s.Config, settings)
	return err
}

// Claim takes the lease and then opens the ledger, which only its holder may write.
func (s *Session) Claim(ctx context.Context, copyDir string) (err error) {
	s.lease, err = ledger.AcquireLease(ctx, s.Client.Cluster.Kube.CoordinationV1().Leases(metav1.NamespaceDefault),
		func(holder string) {
			s.Printer.Line(console.Caution, "the cluster's lease is held by %s; watching for up to a minute whether it is alive", holder)
		},
		// The ledger is now the new holder's to undo.
		func() { s.Signals.Abort(ledger.ErrLeaseLost) })
	if err != nil {
		return err
	}
	s.Client.Cluster.GuardWrites(s.lease.Confirm)
	if s.Client.Ledger, err = ledger.Open(ctx, s.Client.Cluster, copyDir); err != nil {
		return err
	}
	s.Client.Ledger.CopyFailed = s.CopyFailed
	return nil
}

// LostLease reports whether another process has taken the cluster over.
func (s *Session) LostLease() bool {
	return errors.Is(context.Cause(s.Signals.Cleanup), ledger.ErrLeaseLost)
}

// CopyFailed says once that the ledger's copy is not being kept.
func (s *Session) CopyFailed(err error) {
	s.warnedOfCopy.Do(func() {
		s.Printer.Line(console.Caution, "going on without the ledger's copy, as the artifact directory cannot be used: %v", err)
	})
}

// ReadCopy returns the ledger's copy. A directory that cannot be read has none; a copy that is damaged is an error.
func (s *Session) ReadCopy() (ledger.Document, error) {
	saved, err := ledger.ReadCopy(s.Artifacts)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		s.CopyFailed(err)
		return ledger.Document{}, nil
	}
	return saved, err
}

// Undo reverses entries through a client of the session, and reports whether it closed them all.
func (s *Session) Undo(client *change.Client, printer *console.Printer, entries []ledger.Entry) bool {
	defer printer.Waiting("cleanup", "")
	err := client.UndoAll(s.Signals.Cleanup, entries, func(entry ledger.Entry) {
		printer.Timed(console.Plain, "cleaning up: %s", entry)
		printer.Waiting("cleanup", entry.String())
	})
	if err != nil && !errors.Is(context.Cause(s.Signals.Cleanup), errAbandoned) && !s.LostLease() {
		printer.Line(console.Bad, "cleanup is incomplete: %v", err)
	}
	return err == nil
}

// Release gives the cluster up, quickly even if cleanup was abandoned.
func (s *Session) Release() {
	s.stopTicking()
	s.ticking.Wait()
	if s.lease == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.Signals.Cleanup), 5*time.Second)
	defer cancel()
	if err := s.lease.Release(ctx); err != nil {
		s.Printer.Line(console.Caution, "%v", err)
	}
}

// PrintLeftovers says what is still in the cluster, and how to remove it.
func (s *Session) PrintLeftovers(leftovers []string) {
	s.Printer.Leftovers(leftovers, s.Options.Command("cleanup"))
}

// Summarise prints the results and the verdict.
func (s *Session) Summarise(run *result.Run) {
	s.Printer.Summarise(console.Summary{
		Run:            run,
		Repeated:       s.Options.MostRepeats() > 1,
		CleanupCommand: s.Options.Command("cleanup"),
		ReportDir:      s.Artifacts,
	})
}

// SayLeftAlone returns the function that tells of an object which cleanup has found adopted.
func SayLeftAlone(printer *console.Printer) func(string) {
	return func(what string) {
		printer.Line(console.Caution, "adopted, so left in place without the run's label: %s", what)
	}
}

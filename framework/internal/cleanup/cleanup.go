// Package cleanup is nodelife cleanup, which undoes what the ledger lists.
package cleanup

import (
	"context"
	"errors"
	"io"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/program"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/session"
	"github.com/nodelife/nodelife/framework/result"
)

// Request is what a cleanup is asked to do.
type Request struct {
	Options flags.Options
	DryRun  bool
	// Forget holds the IDs of the entries that a person has dealt with, and that are dropped without being undone.
	Forget []int
	Out    io.Writer
}

// errNoSuchEntry is wrong usage, although it takes the cluster to find that out.
var errNoSuchEntry = errors.New(program.Name() + " cleanup --dry-run lists the entries")

// Run undoes whatever earlier runs left, and returns the exit code. Its errors are wrong usage.
func Run(ctx context.Context, request Request) (int, error) {
	config, unusable := cluster.LoadKubeconfig(request.Options.Kubeconfig, request.Options.Context)
	if unusable != nil {
		config = &rest.Config{}
	}
	s, err := session.New(ctx, request.Options, config, request.Out)
	if err != nil {
		return 0, err
	}
	defer s.Signals.Stop()
	defer s.Release()
	saved, err := s.ReadCopy()
	if err != nil {
		return 0, err
	}
	if unusable != nil && len(saved.Entries) == 0 {
		return 0, unusable
	}

	err = unusable
	if err == nil {
		err = s.Connect()
	}
	code := result.ExitInconclusive
	switch {
	case err == nil:
		code, err = cleanCluster(s, saved, request)
	case len(saved.Entries) > 0:
		s.Printer.Line(console.Caution, "%v; going by the ledger's copy in %s", err, s.Artifacts)
		code, err = cleanOrphans(s, saved, request)
	}
	if errors.Is(err, errNoSuchEntry) {
		return 0, err
	}
	if err != nil {
		s.Printer.Line(console.Bad, "cannot clean up: %v", err)
	}
	if s.Signals.Interrupted() {
		code = result.ExitInterrupted
	}
	return code, nil
}

func cleanCluster(s *session.Session, saved ledger.Document, request Request) (int, error) {
	ctx, c := s.Signals.Work, s.Client.Cluster
	copyDir := s.Artifacts
	if len(saved.Entries) == 0 || saved.ClusterID != c.ID() {
		if len(saved.Entries) > 0 {
			s.Printer.Line(console.Caution, "ignoring the ledger's copy in %s, which is for cluster %s", s.Artifacts, saved.ClusterID)
		}
		saved, copyDir = ledger.Document{}, ""
	}
	if request.DryRun {
		doc, err := ledger.Read(ctx, c)
		if err != nil {
			return result.ExitInconclusive, err
		}
		kept, forgotten, err := partition(slices.Concat(doc.Entries, onlyInCopy(saved, doc.Entries)), request.Forget)
		if err == nil {
			printPlanned(s, kept, forgotten)
		}
		return result.ExitPassed, err
	}

	s.Tick(func() {})
	if err := s.Claim(ctx, copyDir); err != nil {
		return result.ExitInconclusive, err
	}
	s.Client.Unchecked = func(claim string) { s.Printer.Line(console.Caution, "unchecked: %s", claim) }
	s.Client.LeftAlone = session.SayLeftAlone(s.Printer)
	open := s.Client.Ledger.Entries()
	lost := onlyInCopy(saved, open)
	kept, forgotten, err := partition(slices.Concat(open, lost), request.Forget)
	if err != nil {
		return 0, err
	}
	for _, entry := range lost {
		if _, err := s.Client.Ledger.Record(ctx, entry); err != nil {
			return result.ExitLeftovers, err
		}
	}
	if len(forgotten) > 0 {
		if err := s.Client.Ledger.Close(ctx, request.Forget...); err != nil {
			return result.ExitLeftovers, err
		}
	}
	printEntries(s, "forgot", forgotten)
	// With nothing but cleanup to do, the first signal already means stop.
	defer context.AfterFunc(ctx, func() { s.Signals.Abort(context.Cause(ctx)) })()
	if !s.Undo(s.Client, s.Printer, kept) {
		s.PrintLeftovers(numbered(s.Client.Ledger.Entries()))
		forget := s.Options.Command("cleanup", "--forget", "ID")
		s.Printer.Line(console.Plain, "to drop an entry that you have dealt with yourself, run: %s", forget)
		if s.LostLease() {
			return result.ExitInconclusive, ledger.ErrLeaseLost
		}
		return result.ExitLeftovers, nil
	}
	if copyDir != "" {
		if err := ledger.WriteCopy(copyDir, ledger.Document{}); err != nil {
			s.CopyFailed(err)
		}
	}
	if len(kept) == 0 {
		s.Printer.Line(console.Good, "nothing to clean up")
	} else {
		s.Printer.Line(console.Good, "the cluster is clean")
	}
	return result.ExitPassed, nil
}

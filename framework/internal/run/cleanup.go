package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// CleanupRequest is what a cleanup is asked to do.
type CleanupRequest struct {
	Options Options
	DryRun  bool
	// Forget holds the IDs of the entries that a person has dealt with, and that are dropped without being undone.
	Forget []int
	Out    io.Writer
}

// errNoSuchEntry is wrong usage, although it takes the cluster to find that out.
var errNoSuchEntry = errors.New("nodelife cleanup --dry-run lists the entries")

// Cleanup undoes whatever earlier runs left, and returns the exit code. Its errors are wrong usage.
func Cleanup(ctx context.Context, request CleanupRequest) (int, error) {
	config, unusable := cluster.LoadKubeconfig(request.Options.Kubeconfig, request.Options.Context)
	if unusable != nil {
		config = &rest.Config{}
	}
	t, err := newSession(ctx, request.Options, config, request.Out)
	if err != nil {
		return 0, err
	}
	defer t.signals.Stop()
	defer t.release()
	saved, err := t.readCopy()
	if err != nil {
		return 0, err
	}
	if unusable != nil && len(saved.Entries) == 0 {
		return 0, unusable
	}

	if err = unusable; err == nil {
		err = t.connect()
	}
	code := result.ExitInconclusive
	switch {
	case err == nil:
		code, err = t.cleanCluster(saved, request)
	case len(saved.Entries) > 0:
		t.printer.Line(console.Caution, "%v; going by the ledger's copy in %s", err, t.artifacts)
		code, err = t.cleanOrphans(saved, request)
	}
	if errors.Is(err, errNoSuchEntry) {
		return 0, err
	}
	if err != nil {
		t.printer.Line(console.Bad, "cannot clean up: %v", err)
	}
	if t.signals.Interrupted() {
		code = result.ExitInterrupted
	}
	return code, nil
}

func (t *session) cleanCluster(saved ledger.Document, request CleanupRequest) (int, error) {
	ctx, c := t.signals.Work, t.client.Cluster
	copyDir := t.artifacts
	if len(saved.Entries) == 0 || saved.ClusterID != c.ID() {
		if len(saved.Entries) > 0 {
			t.printer.Line(console.Caution, "ignoring the ledger's copy in %s, which is for cluster %s", t.artifacts, saved.ClusterID)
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
			t.printPlanned(kept, forgotten)
		}
		return result.ExitPassed, err
	}

	t.tick(func() {})
	if err := t.claim(copyDir); err != nil {
		return result.ExitInconclusive, err
	}
	t.client.Unchecked = func(claim string) { t.printer.Line(console.Caution, "unchecked: %s", claim) }
	t.client.LeftAlone = sayLeftAlone(t.printer)
	open := t.client.Ledger.Entries()
	lost := onlyInCopy(saved, open)
	kept, forgotten, err := partition(slices.Concat(open, lost), request.Forget)
	if err != nil {
		return 0, err
	}
	for _, entry := range lost {
		if _, err := t.client.Ledger.Record(ctx, entry); err != nil {
			return result.ExitLeftovers, err
		}
	}
	if len(forgotten) > 0 {
		if err := t.client.Ledger.Close(ctx, request.Forget...); err != nil {
			return result.ExitLeftovers, err
		}
	}
	t.printEntries("forgot", forgotten)
	// With nothing but cleanup to do, the first signal already means stop.
	defer context.AfterFunc(ctx, func() { t.signals.Abort(context.Cause(ctx)) })()
	if !t.undo(kept) {
		t.printLeftovers(numbered(t.client.Ledger.Entries()))
		t.printer.Line(console.Plain, "to drop an entry that you have dealt with yourself, run: %s", t.command("cleanup", "--forget", "ID"))
		if t.lostLease() {
			return result.ExitInconclusive, ledger.ErrLeaseLost
		}
		return result.ExitLeftovers, nil
	}
	if copyDir != "" {
		if err := ledger.WriteCopy(copyDir, ledger.Document{}); err != nil {
			t.copyFailed(err)
		}
	}
	if len(kept) == 0 {
		t.printer.Line(console.Good, "nothing to clean up")
	} else {
		t.printer.Line(console.Good, "the cluster is clean")
	}
	return result.ExitPassed, nil
}

func sayLeftAlone(printer *console.Printer) func(string) {
	return func(what string) {
		printer.Line(console.Caution, "adopted, so left in place without the run's label: %s", what)
	}
}

// partition sets the entries with those IDs apart.
func partition(entries []ledger.Entry, forget []int) (kept, forgotten []ledger.Entry, err error) {
	for _, id := range forget {
		if !slices.ContainsFunc(entries, func(entry ledger.Entry) bool { return entry.ID == id }) {
			return nil, nil, fmt.Errorf("--forget: the ledger has no entry %d; %w", id, errNoSuchEntry)
		}
	}
	for _, entry := range entries {
		if slices.Contains(forget, entry.ID) {
			forgotten = append(forgotten, entry)
		} else {
			kept = append(kept, entry)
		}
	}
	return kept, forgotten, nil
}

// onlyInCopy returns what the cluster's ledger has lost. The copy may simply be stale, so it is
// trusted only for what carries a mark: restoring a node from it could undo someone's later work.
// The entries have the IDs that they will get on being recorded again.
func onlyInCopy(saved ledger.Document, open []ledger.Entry) (lost []ledger.Entry) {
	var lastID int
	for _, entry := range open {
		lastID = max(lastID, entry.ID)
	}
	for _, entry := range saved.Entries {
		isOpen := slices.ContainsFunc(open, func(other ledger.Entry) bool { return other.Run == entry.Run && other.String() == entry.String() })
		if entry.Marked() && !isOpen {
			entry.ID = lastID + len(lost) + 1
			lost = append(lost, entry)
		}
	}
	return lost
}

// numbered describes entries with the IDs that --forget takes.
func numbered(entries []ledger.Entry) (lines []string) {
	for _, entry := range entries {
		lines = append(lines, fmt.Sprintf("%s (ID %d)", entry, entry.ID))
	}
	return lines
}

func (t *session) printEntries(verb string, entries []ledger.Entry) {
	for _, line := range numbered(entries) {
		t.printer.Line(console.Plain, "%s: %s", verb, line)
	}
}

func (t *session) printPlanned(entries, forgotten []ledger.Entry) {
	t.printEntries("would forget", forgotten)
	entries = slices.DeleteFunc(change.UndoOrder(entries), func(entry ledger.Entry) bool { return entry.Act != nil })
	if len(entries) == 0 {
		t.printer.Line(console.Good, "nothing to clean up")
	}
	t.printEntries("would undo", entries)
}

// cleanOrphans destroys the VMs that have outlived their cluster. It cannot see the rest go,
// so every entry stays open, for a cluster that turns out to be only out of reach.
func (t *session) cleanOrphans(saved ledger.Document, request CleanupRequest) (int, error) {
	kept, forgotten, err := partition(saved.Entries, request.Forget)
	if err != nil {
		return 0, err
	}
	orphans := slices.DeleteFunc(slices.Clone(kept), func(entry ledger.Entry) bool { return entry.Host == nil || !entry.Host.IsVM() })
	if request.DryRun {
		t.printPlanned(orphans, forgotten)
		return result.ExitPassed, nil
	}
	if saved.Entries = kept; len(forgotten) > 0 {
		if err := ledger.WriteCopy(t.artifacts, saved); err != nil {
			t.copyFailed(err)
		} else {
			t.printEntries("forgot, in the copy alone", forgotten)
		}
	}
	gone, err := cluster.Gone(saved.InfraID, saved.Platform)
	if err != nil {
		return result.ExitLeftovers, err
	}
	provisioner, ok := t.options.Suite.Adapters.For(gone).(platform.Provisioner)
	ctx, cancel := context.WithTimeout(t.signals.Work, wait.DefaultTimeouts(facts.DefaultTraits(saved.Platform))[stage.Removed])
	defer cancel()
	for _, entry := range orphans {
		if !ok {
			return result.ExitLeftovers, fmt.Errorf("no adapter can destroy %s", entry)
		}
		if err := provisioner.Destroy(ctx, entry.Host.Plan); err != nil {
			t.printer.Line(console.Bad, "cannot destroy VM %s: %v", entry.Host.Plan.NodeName, err)
		} else {
			t.printer.Line(console.Good, "VM %s is gone", entry.Host.Plan.NodeName)
		}
	}
	t.printer.Line(console.Caution, "if the cluster still exists, run cleanup again once it can be reached")
	t.printLeftovers(numbered(saved.Entries))
	return result.ExitLeftovers, nil
}

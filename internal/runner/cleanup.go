package runner

import (
	"context"
	"fmt"
	"io"
	"slices"

	"k8s.io/client-go/rest"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/progress"
	"github.com/nodelife/nodelife/internal/result"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/undo"
	"github.com/nodelife/nodelife/internal/wait"
)

// Cleanup undoes whatever earlier runs left, and returns the exit code. Its errors are wrong usage.
func Cleanup(ctx context.Context, options Options, adapters site.Adapters, dryRun bool, out io.Writer) (int, error) {
	dir, err := options.Artifacts()
	if err != nil {
		return 0, err
	}
	saved, err := ledger.ReadCopy(dir)
	if err != nil {
		return 0, err
	}
	config, unusable := cluster.LoadKubeconfig(options.Kubeconfig, options.Context)
	if unusable != nil {
		if len(saved.Entries) == 0 {
			return 0, unusable
		}
		config = &rest.Config{}
	}
	t, err := newTenure(ctx, options, adapters, config, out)
	if err != nil {
		return 0, err
	}
	defer t.signals.Stop()
	defer t.release()

	if err = unusable; err == nil {
		err = t.connect()
	}
	code := result.ExitInconclusive
	switch {
	case err == nil:
		code, err = t.cleanCluster(saved, dryRun)
	case len(saved.Entries) > 0:
		t.printer.Line(progress.Caution, "%v; going by the ledger's copy in %s", err, dir)
		code, err = t.cleanOrphans(saved, dryRun)
	}
	if err != nil {
		t.printer.Line(progress.Bad, "cannot clean up: %v", err)
	}
	if t.signals.Interrupted() {
		code = result.ExitInterrupted
	}
	return code, nil
}

func (t *tenure) cleanCluster(saved ledger.Document, dryRun bool) (int, error) {
	ctx, c := t.signals.Work, t.site.Cluster
	copyDir := t.artifacts
	if len(saved.Entries) == 0 || saved.ClusterID != c.ID() {
		if len(saved.Entries) > 0 {
			t.printer.Line(progress.Caution, "ignoring the ledger's copy in %s, which is for cluster %s", t.artifacts, saved.ClusterID)
		}
		saved, copyDir = ledger.Document{}, ""
	}
	if dryRun {
		doc, err := ledger.Read(ctx, c)
		if err != nil {
			return result.ExitInconclusive, err
		}
		t.printPlanned(slices.Concat(doc.Entries, onlyInCopy(saved, doc.Entries)))
		return result.ExitPassed, nil
	}

	t.tick(func() {})
	if err := t.claim(copyDir); err != nil {
		return result.ExitInconclusive, err
	}
	for _, entry := range onlyInCopy(saved, t.site.Ledger.Entries()) {
		if _, err := t.site.Ledger.Record(ctx, entry); err != nil {
			return result.ExitLeftovers, err
		}
	}
	entries := t.site.Ledger.Entries()
	// With nothing but cleanup to do, the first signal already means stop.
	defer context.AfterFunc(ctx, func() { t.signals.Abort(context.Cause(ctx)) })()
	if !t.undo(entries) {
		t.printLeftovers(ledger.Describe(t.site.Ledger.Entries()))
		return result.ExitLeftovers, nil
	}
	if copyDir != "" {
		if err := ledger.WriteCopy(copyDir, ledger.Document{}); err != nil {
			return result.ExitLeftovers, err
		}
	}
	if len(entries) == 0 {
		t.printer.Line(progress.Good, "nothing to clean up")
	} else {
		t.printer.Line(progress.Good, "the cluster is clean")
	}
	return result.ExitPassed, nil
}

// onlyInCopy returns what the cluster's ledger has lost. The copy may simply be stale, so it is
// trusted only for what carries a mark: restoring a node from it could undo someone's later work.
func onlyInCopy(saved ledger.Document, open []ledger.Entry) []ledger.Entry {
	return slices.DeleteFunc(slices.Clone(saved.Entries), func(entry ledger.Entry) bool {
		return !entry.Marked() || slices.ContainsFunc(open, func(other ledger.Entry) bool { return other.Run == entry.Run && other.String() == entry.String() })
	})
}

func (t *tenure) printPlanned(entries []ledger.Entry) {
	entries = slices.DeleteFunc(undo.Order(entries), func(entry ledger.Entry) bool { return entry.Act != nil })
	if len(entries) == 0 {
		t.printer.Line(progress.Good, "nothing to clean up")
	}
	for _, entry := range entries {
		t.printer.Line(progress.Plain, "would undo: %s", entry)
	}
}

// cleanOrphans destroys the VMs that have outlived their cluster. It cannot see the rest go,
// so every entry stays open, for a cluster that turns out to be only out of reach.
func (t *tenure) cleanOrphans(saved ledger.Document, dryRun bool) (int, error) {
	orphans := slices.DeleteFunc(slices.Clone(saved.Entries), func(entry ledger.Entry) bool { return entry.Host == nil || !entry.Host.IsVM() })
	if dryRun {
		t.printPlanned(orphans)
		return result.ExitPassed, nil
	}
	gone, err := cluster.Gone(saved.InfraID, saved.Platform)
	if err != nil {
		return result.ExitLeftovers, err
	}
	provisioner, ok := t.adapters.For(gone).(platform.Provisioner)
	ctx, cancel := context.WithTimeout(t.signals.Work, wait.DefaultBudgets(saved.Platform)[stage.Removed])
	defer cancel()
	for _, entry := range orphans {
		if !ok {
			return result.ExitLeftovers, fmt.Errorf("no adapter can destroy %s", entry)
		}
		if err := provisioner.Destroy(ctx, entry.Host.Plan); err != nil {
			t.printer.Line(progress.Bad, "cannot destroy VM %s: %v", entry.Host.Plan.NodeName, err)
		} else {
			t.printer.Line(progress.Good, "VM %s is gone", entry.Host.Plan.NodeName)
		}
	}
	t.printer.Line(progress.Caution, "if the cluster still exists, run cleanup again once it can be reached")
	t.printLeftovers(ledger.Describe(saved.Entries))
	return result.ExitLeftovers, nil
}

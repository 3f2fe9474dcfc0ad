package cleanup

import (
	"context"
	"fmt"
	"slices"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/session"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// cleanOrphans destroys the VMs that have outlived their cluster. It cannot see the rest go,
// so every entry stays open, for a cluster that turns out to be only out of reach.
func cleanOrphans(s *session.Session, saved ledger.Document, request Request) (int, error) {
	kept, forgotten, err := partition(saved.Entries, request.Forget)
	if err != nil {
		return 0, err
	}
	orphans := slices.DeleteFunc(slices.Clone(kept), func(entry ledger.Entry) bool { return entry.Host == nil || !entry.Host.IsVM() })
	if request.DryRun {
		printPlanned(s, orphans, forgotten)
		return result.ExitPassed, nil
	}
	saved.Entries = kept
	if len(forgotten) > 0 {
		if err := ledger.WriteCopy(s.Artifacts, saved); err != nil {
			s.CopyFailed(err)
		} else {
			printEntries(s, "forgot, in the copy alone", forgotten)
		}
	}
	gone, err := cluster.Gone(saved.InfraID, saved.Platform)
	if err != nil {
		return result.ExitLeftovers, err
	}
	provisioner, ok := s.Options.Suite.Adapters.For(gone).(platform.Provisioner)
	ctx, cancel := context.WithTimeout(s.Signals.Work, wait.DefaultTimeouts(facts.DefaultTraits(saved.Platform))[stage.Removed])
	defer cancel()
	for _, entry := range orphans {
		if !ok {
			return result.ExitLeftovers, fmt.Errorf("no adapter can destroy %s", entry)
		}
		if err := provisioner.Destroy(ctx, entry.Host.Plan); err != nil {
			s.Printer.Line(console.Bad, "cannot destroy VM %s: %v", entry.Host.Plan.NodeName, err)
		} else {
			s.Printer.Line(console.Good, "VM %s is gone", entry.Host.Plan.NodeName)
		}
	}
	s.Printer.Line(console.Caution, "if the cluster still exists, run cleanup again once it can be reached")
	s.PrintLeftovers(numbered(saved.Entries))
	return result.ExitLeftovers, nil
}

package spec

import (
	"errors"
	"slices"
	"strings"

	"github.com/nodelife/nodelife/internal/audit"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/text"
)

// Audit judges every host and pool as they are now, apart from this run's own hosts, which
// may be joining or leaving. The error holds the findings.
func (e *Env) Audit() (*audit.Report, error) {
	if _, blind := e.site.Timeline.Outage(); blind {
		e.must("audit the cluster", errors.New("the API is unreachable"))
	}
	options := audit.Options{Timeouts: e.site.Budgets, Ignore: e.ownHosts()}
	var report *audit.Report
	e.site.Timeline.Read(func(c *state.Cluster) {
		snapshot := *c
		snapshot.Taken = e.site.Cluster.Now()
		report = audit.Judge(&snapshot, options)
	})
	report.Scrub(text.Redactor{})
	return report, e.claim(report.Err())
}

// ownHosts returns a test for the hosts that this run has asked for.
func (e *Env) ownHosts() func(state.Host) bool {
	mark := e.site.Ledger.Mark()
	var planned []string
	for _, entry := range e.site.Ledger.Entries() {
		if entry.Host != nil && entry.Run == mark {
			planned = append(planned, state.Canonical(entry.Host.Plan.NodeName))
		}
	}
	return func(host state.Host) bool {
		return slices.Contains(planned, state.Canonical(host.Name)) || strings.Contains(host.Name, ledger.NameOf(mark)) ||
			(host.Machine != nil && host.Machine.Labels[ledger.MarkLabel] == mark) ||
			(host.Node != nil && host.Node.Labels[ledger.MarkLabel] == mark)
	}
}

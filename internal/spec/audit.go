package spec

import (
	"errors"
	"slices"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/audit"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/text"
)

// Audit judges every host and pool as they are now, apart from those that a run has added or
// not yet restored, which may be in any state. The error holds the findings.
func (e *Env) Audit() (*audit.Report, error) {
	if _, blind := e.site.Timeline.Outage(); blind {
		e.must("audit the cluster", errors.New("the API is unreachable"))
	}
	options := audit.Options{Timeouts: e.site.Budgets, Ignore: e.suitesHosts()}
	var report *audit.Report
	e.site.Timeline.Read(func(c *state.Cluster) {
		snapshot := *c
		snapshot.Taken = e.site.Cluster.Now()
		report = audit.Judge(&snapshot, options)
	})
	report.Scrub(text.Redactor{})
	for _, unknown := range report.Unknowns {
		e.site.NoteUnchecked(unknown.Stage, "whether it holds of "+unknown.Subject(), unknown.Message)
	}
	return report, e.claim(report.Err())
}

// suitesHosts returns a test for the hosts that this run or one that left changes behind has added or borrowed.
func (e *Env) suitesHosts() func(state.Host) bool {
	marks, unrestored := []string{e.site.Ledger.Mark()}, map[string]bool{}
	for _, entry := range e.site.Ledger.Entries() {
		if !slices.Contains(marks, entry.Run) {
			marks = append(marks, entry.Run)
		}
		if entry.Worker != nil && !e.borrows(entry.Worker.Name) {
			unrestored[entry.Worker.Name] = true
			e.site.NoteUnchecked(stage.Ready, "whether "+entry.Worker.Name+" is healthy", "nodelife cleanup has yet to restore it")
		}
	}
	return func(host state.Host) bool {
		return unrestored[host.Name] || slices.ContainsFunc(marks, func(mark string) bool { return e.site.AddedBy(mark, host) })
	}
}

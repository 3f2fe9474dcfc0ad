package wait

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Failure is the diagnosis of a wait that did not pass.
type Failure struct {
	// Stage is the first unmet one.
	Stage stage.Stage
	// Node is the host's name. When several failed it is the first by name, and the text has them all.
	Node string
	// Cause holds no names or times.
	Cause string
	// Inconclusive is true when the product is not to blame: the stage could not be seen,
	// or the provider had no room.
	Inconclusive bool

	hosts    []stuckHost
	terminal bool
	// parts holds the failures that were merged into this one.
	parts []*Failure
}

type stuckHost struct {
	host  state.Host
	table string
}

func newFailure(host state.Host, t *tracker, now time.Time) *Failure {
	stuck := t.rows[t.current]
	var table strings.Builder
	fmt.Fprintf(&table, "  %s, last change %s ago\n", text.Line(host.Name), Clock(now.Sub(t.lastChange)))
	line := func(mark string, s stage.Stage, note string) {
		fmt.Fprintf(&table, "    %-6s %-16s %s\n", mark, s, text.Line(note))
	}
	for i, row := range t.rows {
		switch {
		case i == t.current:
			details := row.Verdict.Details
			if len(details) == 0 {
				details = []string{row.Verdict.Cause}
			}
			line("STUCK", row.Stage, details[0])
			for _, detail := range details[1:] {
				line("", "", detail)
			}
		case row.Verdict.Status == check.Holds:
			line("ok", row.Stage, "+"+Clock(row.MetAt.Sub(t.started)))
		case !row.Verdict.Met() && host.Node != nil:
			// Without a Node, all that the later stages can say is that there is none.
			line("unmet", row.Stage, row.Verdict.Cause)
		}
	}
	return &Failure{
		Stage: stuck.Stage, Node: host.Name, Cause: stuck.Verdict.Cause,
		Inconclusive: stuck.Verdict.Inconclusive || stuck.Verdict.Status == check.Unknown,
		hosts:        []stuckHost{{host, table.String()}},
		terminal:     stuck.Verdict.Status == check.Terminal,
	}
}

// Clock writes a duration as 4m07s.
func Clock(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
}

// Error starts with a line that holds no names or times, so that CI can group failures by it.
func (f *Failure) Error() string {
	headline := "node stuck at"
	if f.Inconclusive {
		headline = "could not judge"
	}
	message := fmt.Sprintf("%s %s: %s\n\n", headline, f.Stage, f.Cause)
	for _, stuck := range f.hosts {
		message += stuck.table
	}
	return strings.TrimSuffix(message, "\n")
}

// FormattedGomegaError makes Gomega's Succeed print the diagnosis and not a dump of this struct.
func (f *Failure) FormattedGomegaError() string { return f.Error() }

// Excuse returns the failure as one that the product is not to blame for. The act becomes its cause,
// and so holds no names or times; the detail has them.
func Excuse(f *Failure, act, detail string) *Failure {
	excused := *f
	excused.Inconclusive, excused.Cause, excused.hosts = true, act, slices.Clone(f.hosts)
	excused.parts = nil
	excused.hosts[0].table = fmt.Sprintf("  %s\n\n%s", text.Line(detail), f.hosts[0].table)
	return &excused
}

// Parts returns a failure for each wait that went into f.
func Parts(f *Failure) []*Failure {
	if f.parts == nil {
		return []*Failure{f}
	}
	return f.parts
}

// WasTerminal reports whether the stage had become impossible, as opposed to not being reached in time.
func WasTerminal(f *Failure) bool { return f.terminal }

// Hosts returns the hosts of a failure as they were last judged, the named one first.
func Hosts(f *Failure) []state.Host {
	hosts := make([]state.Host, len(f.hosts))
	for i, stuck := range f.hosts {
		hosts[i] = stuck.host
	}
	return hosts
}

// Merge makes one error of several waits' errors. A host that is at fault outranks one that
// could not be judged, which outranks a wait that was cut short.
func Merge(errs []error) error {
	var failures []*Failure
	for _, err := range errs {
		if failure, ok := errors.AsType[*Failure](err); ok {
			failures = append(failures, Parts(failure)...)
		}
	}
	if len(failures) == 0 {
		return cmp.Or(errs...)
	}
	slices.SortStableFunc(failures, func(a, b *Failure) int {
		switch {
		case a.Inconclusive == b.Inconclusive:
			return strings.Compare(a.Node, b.Node)
		case a.Inconclusive:
			return 1
		}
		return -1
	})
	merged := *failures[0]
	merged.hosts, merged.parts = nil, failures
	for _, failure := range failures {
		merged.hosts = append(merged.hosts, failure.hosts...)
	}
	return &merged
}

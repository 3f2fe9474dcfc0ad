package wait

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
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
	// Code is that of the stuck stage's verdict. An outside check may have given none.
	Code string
	// Cause holds no names or times.
	Cause string
	// Inconclusive is true when the product is not to blame: the stage could not be seen,
	// or the provider had no room.
	Inconclusive bool

	// details are those of the named host's verdict.
	details  []string
	hosts    []stuckHost
	terminal bool
	excused  bool
	// take is the recording of the named host's wait, and may be nil.
	take *recording.Take
	// parts holds the failures that were merged into this one.
	parts []*Failure
}

type stuckHost struct {
	host  state.Host
	table string
	// headline is the first line of the host's own failure.
	headline string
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
		Stage: stuck.Stage, Node: host.Name, Code: stuck.Verdict.Code, Cause: stuck.Verdict.Cause, details: stuck.Verdict.Details,
		Inconclusive: stuck.Verdict.Inconclusive || stuck.Verdict.Status == check.Unknown,
		hosts:        []stuckHost{{host: host, table: table.String()}},
		terminal:     stuck.Verdict.Status == check.Terminal,
	}
}

// Clock writes a duration as 4m07s.
func Clock(d time.Duration) string {
	seconds := int(d.Round(time.Second).Seconds())
	return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
}

// Error starts with a line that holds no names or times, so that CI can group failures by it.
// The hosts of one cause stand together, each further cause under a line of its own.
func (f *Failure) Error() string {
	headlines, groups := []string{f.headline()}, map[string][]stuckHost{}
	for i, stuck := range f.hosts {
		if i == 0 || stuck.headline == f.hosts[0].headline {
			stuck.headline = headlines[0]
		} else if groups[stuck.headline] == nil {
			headlines = append(headlines, stuck.headline)
		}
		groups[stuck.headline] = append(groups[stuck.headline], stuck)
	}
	var blocks []string
	for _, headline := range headlines {
		block, others := headline+"\n\n", []string{}
		for i, stuck := range groups[headline] {
			if i < ShownOfACause {
				block += stuck.table
			} else {
				others = append(others, text.Line(stuck.host.Name))
			}
		}
		blocks = append(blocks, block+Likewise(others))
	}
	return strings.TrimSuffix(strings.Join(blocks, "\n"), "\n")
}

func (f *Failure) headline() string {
	if f.Inconclusive {
		return fmt.Sprintf("could not judge %s: %s", f.Stage, f.Cause)
	}
	return fmt.Sprintf("node stuck at %s: %s", f.Stage, f.Cause)
}

// ShownOfACause is how many hosts of one cause are shown in full.
const ShownOfACause = 3

// Likewise is the line that names the others, or "" if there are none.
func Likewise(others []string) string {
	if len(others) == 0 {
		return ""
	}
	return fmt.Sprintf("  and %d more: %s\n", len(others), strings.Join(others, ", "))
}

// FormattedGomegaError makes Gomega's Succeed print the diagnosis and not a dump of this struct.
func (f *Failure) FormattedGomegaError() string { return f.Error() }

// Excuse returns the failure as one that the product is not to blame for. The act becomes its cause,
// and so holds no names or times; the detail has them.
func Excuse(f *Failure, act check.Fault, detail string) *Failure {
	excused := *f
	excused.Code, excused.Cause = act.Code, act.Cause
	excused.Inconclusive, excused.hosts = true, slices.Clone(f.hosts)
	excused.parts, excused.excused = nil, true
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

// WasExcused reports whether [Excuse] has laid the failure at somebody else's door.
func WasExcused(f *Failure) bool { return f.excused }

// TakeOf returns the recording of the wait that a failure is named after. It is nil if there is none.
func TakeOf(f *Failure) *recording.Take { return f.take }

// Explanation is the lines that follow a failure which has a likely cause, or "" if it has none.
func Explanation(likelyCause, restsOn, try string) string {
	if likelyCause == "" {
		return ""
	}
	return fmt.Sprintf("\n  %-10s %s\n  %-10s %s\n  %-10s %s", "likely", likelyCause, "because", restsOn, "try", try)
}

// Details returns those of the named host's verdict.
func Details(f *Failure) []string { return f.details }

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
		for _, stuck := range failure.hosts {
			stuck.headline = failure.headline()
			merged.hosts = append(merged.hosts, stuck)
		}
	}
	return &merged
}

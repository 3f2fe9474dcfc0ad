package wait

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/diagnose"
	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Failure is the error of a wait that did not pass.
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
	// Details are those of the named host's verdict.
	Details []string
	// Terminal is true if the stage had become impossible, and false if it was not reached in time.
	Terminal bool
	// Excused is true if Cause is somebody else's act, which explains why the host was stuck.
	Excused bool
	// Record is the recording of the named host's wait, and may be nil.
	Record *recording.WaitRecord

	hosts []stuckHost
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
	failure := Found(stuck.Stage, host, stuck.Verdict, table.String())
	failure.Inconclusive = stuck.Verdict.Inconclusive || stuck.Verdict.Status == check.Unknown
	failure.Terminal = stuck.Verdict.Status == check.Terminal
	return failure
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

// FormattedGomegaError makes Gomega's Succeed print the text and not a dump of this struct.
func (f *Failure) FormattedGomegaError() string { return f.Error() }

// Excuse returns the failure as one that the product is not to blame for. The act becomes its cause,
// and so holds no names or times; the detail has them.
func (f *Failure) Excuse(act check.Fault, detail string) *Failure {
	excused := *f
	excused.Inconclusive, excused.Excused = true, true
	excused.Code, excused.Cause = act.Code, act.Cause
	excused.hosts, excused.parts = slices.Clone(f.hosts), nil
	excused.hosts[0].table = fmt.Sprintf("  %s\n\n%s", text.Line(detail), f.hosts[0].table)
	return &excused
}

// Parts returns a failure for each wait that went into f.
func (f *Failure) Parts() []*Failure {
	if f.parts == nil {
		return []*Failure{f}
	}
	return f.parts
}

// Host returns the named host as it was last judged.
func (f *Failure) Host() state.Host { return f.hosts[0].host }

// Hosts returns all the hosts that failed, the named one first.
func (f *Failure) Hosts() []state.Host {
	hosts := make([]state.Host, len(f.hosts))
	for i, stuck := range f.hosts {
		hosts[i] = stuck.host
	}
	return hosts
}

// Symptom returns what is wrong with the named host.
func (f *Failure) Symptom() diagnose.Symptom {
	return diagnose.Symptom{Stage: f.Stage, Node: f.Node, Code: f.Code, Cause: f.Cause, Details: f.Details, Host: f.Host()}
}

// Merge makes one error of several waits' errors. A host that is at fault outranks one that
// could not be judged, which outranks a wait that was cut short.
func Merge(errs []error) error {
	var failures []*Failure
	for _, err := range errs {
		if failure, ok := errors.AsType[*Failure](err); ok {
			failures = append(failures, failure.Parts()...)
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

package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// Format is how a plan is printed.
type Format string

const (
	// Table has a row for each scenario, and the details of those that the user named.
	Table Format = "table"
	// Wide has the details of every scenario too.
	Wide Format = "wide"
	// JSON has everything, for programs.
	JSON Format = "json"
)

func (d document) write(out io.Writer, format Format) error {
	if format == JSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(d)
	}
	if d.Error != "" {
		_, err := fmt.Fprintln(out, "could not plan:", d.Error)
		return err
	}
	detailed := slices.DeleteFunc(slices.Clone(d.Scenarios), func(e entry) bool { return format != Wide && !e.named })
	brief := slices.DeleteFunc(slices.Clone(d.Scenarios), func(e entry) bool { return format == Wide || e.named })
	sections := []string{d.Cluster.head(), d.table(), commonEffects(brief), refusals(brief)}
	for _, e := range detailed {
		sections = append(sections, e.details())
	}
	sections = append(sections, d.conclusion())
	_, err := io.WriteString(out, strings.Join(slices.DeleteFunc(sections, func(s string) bool { return s == "" }), "\n"))
	return err
}

func (s *subject) head() string {
	var out strings.Builder
	for _, line := range append([]note{
		{"cluster", fmt.Sprintf("%s (%s)", s.ID, s.Server)},
		{"version", fmt.Sprintf("%s (%s)", s.Version, s.Image)},
		{"platform", s.Platform},
	}, s.Notes...) {
		fmt.Fprintf(&out, "%-9s %s\n", line.Topic, line.Text)
	}
	return out.String()
}

func (d document) running() []entry {
	return slices.DeleteFunc(slices.Clone(d.Scenarios), func(e entry) bool { return e.Outcome != runs })
}

// table lists the scenarios that run, in the order in which they start.
func (d document) table() string {
	running := d.running()
	if len(running) == 0 {
		return ""
	}
	slices.SortStableFunc(running, func(a, b entry) int { return cmp.Compare(a.StartMinute, b.StartMinute) })
	var out strings.Builder
	rows := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprint(rows, "SCENARIO\tSTART\tMINUTES\tWORKERS")
	if d.Estimate.Parallel > 1 {
		fmt.Fprint(rows, "\tRUNS")
	}
	for _, e := range running {
		fmt.Fprintf(rows, "\n%s\t%.0f\t%.0f\t%d", e.ID, e.StartMinute, e.Minutes, e.Workers)
		if e.Alone != "" {
			fmt.Fprint(rows, "\talone, as "+e.Alone)
		} else if d.Estimate.Parallel > 1 {
			fmt.Fprint(rows, "\tside by side")
		}
	}
	_ = rows.Flush() // A strings.Builder takes every write.
	return out.String() + "\n"
}

// grouped returns each distinct text of the entries once, with the IDs of those that have it.
func grouped(entries []entry, textsOf func(entry) []string) (texts []string, ids map[string][]string) {
	ids = map[string][]string{}
	for _, e := range entries {
		for _, text := range textsOf(e) {
			if ids[text] == nil {
				texts = append(texts, text)
			}
			ids[text] = append(ids[text], e.ID)
		}
	}
	return texts, ids
}

// some names a few scenarios, and counts many.
func some(ids []string) string {
	const few = 3
	if len(ids) <= few {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", ids[0], len(ids)-1)
}

// commonEffects says once what the scenarios do to the cluster's own nodes and health checks, and what to beware of.
func commonEffects(entries []entry) string {
	texts, ids := grouped(entries, func(e entry) []string { return slices.Concat(e.reaches, e.cautions()) })
	if len(texts) == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintln(&out, "What they touch (-o wide has all that each does):")
	for _, text := range texts {
		fmt.Fprintf(&out, "  - %s: %s\n", some(ids[text]), text)
	}
	return out.String()
}

// refusals has a line for each reason why scenarios do not run.
func refusals(entries []entry) string {
	texts, ids := grouped(entries, func(e entry) []string {
		if e.Outcome == runs {
			return nil
		}
		return []string{e.refusal()}
	})
	var out strings.Builder
	for _, text := range texts {
		fmt.Fprintf(&out, "%s: %s\n", strings.Join(ids[text], ", "), text)
	}
	return out.String()
}

func (e entry) refusal() string { return fmt.Sprintf("%s: %s", e.Outcome, e.Reason) }

func (e entry) cautions() (lines []string) {
	for _, caution := range e.Cautions {
		lines = append(lines, "caution: "+caution)
	}
	return lines
}

func (e entry) details() string {
	if e.Outcome != runs {
		return fmt.Sprintf("%s: %s\n", e.ID, e.refusal())
	}
	var consent string
	if e.NeedsConsent {
		consent = " with --allow-disruption"
	}
	lines := strings.Join(slices.Concat(e.Effects, e.cautions()), "\n  - ")
	return fmt.Sprintf("%s: runs%s, %s\n  - %s\n", e.ID, consent, cost(e.Minutes, e.instanceHours()), lines)
}

func cost(minutes, instanceHours float64) string {
	if instanceHours == 0 {
		return fmt.Sprintf("about %.0f min", minutes)
	}
	return fmt.Sprintf("about %.0f min and %.1f instance-hours", minutes, instanceHours)
}

func (d document) conclusion() string {
	running, e := d.running(), d.Estimate
	var out strings.Builder
	fmt.Fprintf(&out, "%d of %d scenarios can run", len(running), len(d.Scenarios))
	if slices.ContainsFunc(running, func(e entry) bool { return e.NeedsConsent }) {
		fmt.Fprint(&out, " with --allow-disruption")
	}
	fmt.Fprintf(&out, ", in %s, or less where they share workers.\n", cost(e.Minutes, e.InstanceHours))
	if e.Lanes > 1 {
		fmt.Fprintf(&out, "Up to %d run at once; one at a time they would take %.0f min. ", e.Lanes, e.SerialMinutes)
	}
	return out.String() + "Nothing was changed.\n"
}

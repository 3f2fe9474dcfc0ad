package prove

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
)

// Table prints results for a terminal.
func Table(w io.Writer, results []Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "FAULT\tPLATFORM\tSCENARIO\tSTAGE\tGRADE\tPROOF\tNODE\tDIAGNOSIS\tLIKELY CAUSE")
	for _, r := range results {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\n",
			r.Fault, r.lab(), r.Scenario, r.Stage, r.Grade, r.verdict(),
			cmp.Or(r.Faulty.Node, "-"), r.diagnosis(), cmp.Or(r.Faulty.LikelyCause, "-"))
	}
	return table.Flush()
}

// Markdown prints results for the documentation, with nothing that changes from run to run.
func Markdown(w io.Writer, results []Result) error {
	text := "| Fault | Bugs | Platform | Scenario | Fails at | Grade | Proof | Diagnosis | Likely cause |\n" +
		"|---|---|---|---|---|---|---|---|---|\n"
	for _, r := range results {
		text += fmt.Sprintf("| `%s` | %s | %s | `%s` | `%s` | %s | %s | %s | %s |\n", r.Fault, fault.BugLinks(r.Bugs),
			r.lab(), r.Scenario, r.Stage, r.Grade, r.verdict(), strings.ReplaceAll(r.diagnosis(), "|", `\|`), r.Faulty.LikelyCause)
	}
	_, err := io.WriteString(w, text)
	return err
}

// lab is the platform, and after a plus sign the component that was real.
func (r Result) lab() string { return strings.TrimSuffix(r.Platform+"+"+string(r.Real), "+") }

func (r Result) verdict() string {
	if r.Holds {
		return "holds"
	}
	return "FAILS"
}

func (r Result) diagnosis() string {
	return strings.ReplaceAll(cmp.Or(r.Reason, r.Faulty.Message), "\n", "; ")
}

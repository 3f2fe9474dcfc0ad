package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/report/ote"
)

func (a *app) list() *cobra.Command {
	var format, suite, component string
	var environment ote.Environment
	var lifecycle report.Lifecycle
	own := pflag.NewFlagSet("", pflag.ContinueOnError) // The protocol's flags have no variables.
	own.Var(&lifecycle, "lifecycle", "how the JSON marks the tests for OpenShift CI")
	cmd := &cobra.Command{
		Use:       "list [tests|suites|components]",
		Short:     "List the scenarios",
		ValidArgs: []string{"tests", "suites", "components"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !slices.Contains([]string{"table", "names", "json", "jsonl"}, format) {
				return fmt.Errorf("unknown output format %q: use table, names, json or jsonl", format)
			}
			if err := cmp.Or(flags.ApplyEnvironment(own), ote.CheckComponent(component)); err != nil {
				return err
			}
			tests, err := ote.InSuite(suite, environment.Filter(a.extensionTests()))
			if err != nil {
				return err
			}
			out, protocol := cmd.OutOrStdout(), ote.Format(strings.Replace(format, "table", "names", 1))
			switch {
			case slices.Contains(args, "suites"):
				return ote.WriteSuites(out, protocol, tests)
			case slices.Contains(args, "components"):
				return ote.WriteComponents(out, protocol)
			case format == "table":
				return a.writeTable(out, tests)
			}
			return ote.WriteTests(out, protocol, tests, lifecycle)
		},
	}
	cmd.Flags().StringVarP(&format, "output", "o", "table", "table, names (full test names), json or jsonl")
	cmd.Flags().StringVar(&suite, "suite", "", "list only this suite")
	cmd.Flags().AddFlagSet(own)
	bindComponent(cmd, &component)
	environment.Bind(cmd.Flags())
	return cmd
}

func (a *app) writeTable(out io.Writer, tests []ote.Test) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tIMPACT\tPLATFORMS\tBUG\tCLAIM")
	for _, each := range a.suite.Scenarios {
		if !slices.ContainsFunc(tests, func(test ote.Test) bool { return test.Name == each.TestName() }) {
			continue
		}
		bug := "-"
		if ids := each.BugIDs(); len(ids) == 1 {
			bug = ids[0]
		} else if len(ids) > 1 {
			bug = fmt.Sprintf("%s +%d", ids[0], len(ids)-1)
		}
		platforms := cmp.Or(strings.Join(each.Platforms(), ","), "any")
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", each.ID, each.Impact, platforms, bug, each.Claim)
	}
	return table.Flush()
}

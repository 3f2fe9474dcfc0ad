package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
)

func newFault() *cobra.Command {
	cmd := &cobra.Command{
		Use: "fault", Short: "List, set and clear the bugs that a lab can carry", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usage(errors.New("fault takes list, set NAME or clear NAME"))
		},
	}
	change := func(verb, short string, active bool) *cobra.Command {
		return &cobra.Command{
			Use: verb + " NAME", Short: short, Args: cobra.ExactArgs(1),
			RunE: onLab(func(cmd *cobra.Command, l lab.Lab, args []string) error {
				if _, err := fault.Find(args[0]); err != nil {
					return usage(err)
				}
				return l.SetFault(cmd.Context(), args[0], active, func(text string) { cmd.PrintErrln(text) })
			}),
		}
	}
	cmd.AddCommand(
		newFaultList(),
		change("set", "Set a fault on a running lab", true),
		change("clear", "Clear a fault, and heal the lab", false),
	)
	return cmd
}

func newFaultList() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use: "list", Short: "List every fault, and whether the lab carries it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			l, err := lab.Named(cmd.Flag("name").Value.String())
			if err != nil {
				return usage(err)
			}
			type row struct {
				fault.Fault
				Set bool `json:"set"`
			}
			var rows []row
			for _, f := range fault.Catalogue() {
				rows = append(rows, row{f, fault.In(l.Path(lab.Share)).Active(f.Name)})
			}
			switch output {
			case "json":
				return printJSON(cmd.OutOrStdout(), rows)
			case "table":
				table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
				fmt.Fprintln(table, "FAULT\tSET\tPLATFORMS\tGRADE\tCAUSE")
				for _, r := range rows {
					platforms := cmp.Or(strings.Join(r.Only, ","), "all")
					fmt.Fprintf(table, "%s\t%t\t%s\t%s\t%s\n", r.Name, r.Set, platforms, r.Grade, r.Cause+r.Carrier.Note())
				}
				return table.Flush()
			}
			return usage(errors.New("-o must be table or json"))
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "table", "table or json")
	return cmd
}

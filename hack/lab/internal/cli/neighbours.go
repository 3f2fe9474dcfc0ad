package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/hack/lab/internal/busy"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
)

// exitHarm tells harm to a tenant from a lab that could not be asked.
const exitHarm = 3

func newNeighbours() *cobra.Command {
	cmd := &cobra.Command{
		Use: "neighbours", Short: "See, pause and resume what goes on in a lab that was started with --busy", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usage(errors.New("neighbours takes status, pause or resume"))
		},
	}
	cmd.AddCommand(newNeighboursStatus(), &cobra.Command{
		Use: "pause", Short: "Return once the neighbours have undone their acts, and keep them still", Args: cobra.NoArgs,
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error { return l.PauseNeighbours(cmd.Context()) }),
	}, &cobra.Command{
		Use: "resume", Short: "Let the neighbours go on", Args: cobra.NoArgs,
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error { return l.ResumeNeighbours(cmd.Context()) }),
	})
	return cmd
}

func newNeighboursStatus() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use: "status", Short: "List the neighbours' acts and any harm to a tenant, and exit 3 if there is harm", Args: cobra.NoArgs,
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error {
			if output != "table" && output != "json" {
				return usage(errors.New("-o must be table or json"))
			}
			record, err := l.Neighbours(cmd.Context())
			if err != nil {
				return err
			}
			if output == "json" {
				err = printJSON(cmd.OutOrStdout(), record)
			} else {
				err = printRecord(cmd.OutOrStdout(), record)
			}
			if err == nil && len(record.Harm) > 0 {
				return exitError{exitHarm, errors.New("a tenant was harmed")}
			}
			return err
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "table", "table or json")
	return cmd
}

func printRecord(w io.Writer, record busy.Record) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "seed: %d; paused: %t; the tenants' volume is on %s\n\n", record.Seed, record.Paused, record.VolumeNode)
	fmt.Fprintln(table, "STARTED\tENDED\tACT\tTARGET\tERROR")
	for _, act := range record.Acts {
		ended := "-"
		if !act.Ended.IsZero() {
			ended = act.Ended.Format(time.TimeOnly)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			act.Started.Format(time.TimeOnly), ended, act.Kind, act.Target, strings.ReplaceAll(act.Error, "\n", "; "))
	}
	if len(record.Harm) == 0 {
		fmt.Fprintln(table, "\nno tenant was harmed")
		return table.Flush()
	}
	fmt.Fprintln(table, "\nAT\tHARM\tWHAT HAPPENED")
	for _, harm := range record.Harm {
		fmt.Fprintf(table, "%s\t%s\t%s\n", harm.At.Format(time.TimeOnly), harm.Injury, harm.Text)
	}
	return table.Flush()
}

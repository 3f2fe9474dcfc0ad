package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/framework/internal/report/verify"
	"github.com/nodelife/nodelife/framework/result"
)

func (a *app) verify() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "verify BEFORE_DIR AFTER_DIR",
		Short: "Say whether two runs show that a bug was fixed",
		Long: "Print a record to paste into Jira or GitHub. " +
			"Exits 0 only if the first run failed as the bug does and the second passed every repeat, and 10 otherwise.",
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			render, ok := map[string]func(verify.Record) string{"markdown": verify.Record.Markdown, "jira": verify.Record.Jira}[format]
			if !ok {
				return fmt.Errorf("unknown output format %q: use markdown or jira", format)
			}
			before, err := result.Load(dirs[0])
			if err != nil {
				return err
			}
			after, err := result.Load(dirs[1])
			if err != nil {
				return err
			}
			record := verify.Compare(before, after)
			if !record.Verified {
				a.exit = result.ExitRegression
			}
			_, err = io.WriteString(cmd.OutOrStdout(), render(record))
			return err
		},
	}
	cmd.Flags().StringVarP(&format, "output", "o", "markdown", "markdown or jira")
	return cmd
}

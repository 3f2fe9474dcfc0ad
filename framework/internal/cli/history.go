package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/report/history"
	"github.com/nodelife/nodelife/framework/internal/text"
)

func (a *app) history() *cobra.Command {
	var options flags.Options
	var format string
	cmd := &cobra.Command{
		Use:   "history DIR...",
		Short: "Tell regressions from flakes in the results of many runs",
		Long: `Read every result.json below the directories. For each release stream, platform, variant and scenario, say since
which payload it fails, how often it flakes, when it was fixed, and which stage has slowed down.
The same goes into ` + history.JSONFile + ` and ` + history.HTMLFile + ` in the artifact directory.

Exit codes: 0 no open regression, 10 an open regression, 2 no readable result or wrong usage.`,
		Example: "  nodelife history nightlies/\n  nodelife history aws/ azure/ -o json",
		Args: func(_ *cobra.Command, dirs []string) error {
			if len(dirs) == 0 {
				return errors.New("name the directories that hold the runs' artifacts")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, dirs []string) error {
			if err := a.complete(cmd, &options); err != nil {
				return err
			}
			write, ok := map[string]func(*history.Report, io.Writer) error{
				"table": (*history.Report).WriteTable,
				"json":  (*history.Report).WriteJSON,
			}[format]
			if !ok {
				return fmt.Errorf("unknown output format %q: use table or json", format)
			}
			report, err := history.Read(cmd.Context(), dirs)
			if err != nil {
				return err
			}
			for _, file := range report.Unreadable {
				fmt.Fprintf(cmd.ErrOrStderr(), "nodelife: cannot read %s: %s\n", text.Line(file.Path), text.Line(file.Reason))
			}
			if err := write(report, cmd.OutOrStdout()); err != nil {
				return err
			}
			artifacts, err := options.Artifacts()
			if err == nil {
				err = report.Save(artifacts)
			}
			if err != nil {
				return fmt.Errorf("cannot write to the artifact directory (see --artifact-dir): %w", err)
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "the page is", filepath.Join(artifacts, history.HTMLFile))
			a.exit = report.ExitCode()
			return nil
		},
	}
	options.BindArtifacts(cmd.Flags(), "the JSON and the page")
	cmd.Flags().StringVarP(&format, "output", "o", "table", "table or json")
	return cmd
}

package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/watch"
)

func (a *app) watch() *cobra.Command {
	request := watch.Request{Options: flags.Options{Suite: a.suite}}
	var until string
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Judge every join, update, reboot and removal while something else goes on, changing nothing",
		Long: `Follow every node through an upgrade, another suite or any other change. It needs only get, list and watch.
It ends after --for, on --until upgraded, or on a signal, and then exits with its verdict.

Exit codes: 0 passed, 10 a finding, 11 could not test, 2 wrong usage.`,
		Example: "  nodelife watch --until upgraded --for 4h\n  nodelife watch --for 30m --artifact-dir during-my-change",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch err := a.complete(cmd, &request.Options); {
			case err != nil:
				return err
			case until != "" && until != "upgraded":
				return fmt.Errorf("--until takes only upgraded, not %q: for a time, use --for", until)
			case request.For < 0, request.For == 0 && cmd.Flags().Changed("for"):
				return fmt.Errorf("--for must be a positive duration, not %s", request.For)
			}
			request.UntilUpgraded, request.Out = until != "", cmd.OutOrStdout()
			record, err := watch.Run(cmd.Context(), request)
			if err == nil {
				a.exit = record.ExitCode()
			}
			return err
		},
	}
	request.Options.BindWatch(cmd.Flags())
	cmd.Flags().DurationVar(&request.For, "for", 0, "end after this long; beside --until, it is the limit")
	cmd.Flags().StringVar(&until, "until", "",
		"`upgraded`: end once the version and every unpaused pool have settled, after an upgrade that the watch saw")
	return cmd
}

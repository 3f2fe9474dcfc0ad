package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/hack/lab/internal/lab"
)

func newCrash() *cobra.Command {
	var after, every int
	cmd := &cobra.Command{
		Use:   "crash machine-api|mco|cloud-controller [--after N [--every K]]",
		Short: "Have a real controller killed just after its Nth write from now on, or without --after list its writes since then",
		Args:  cobra.ExactArgs(1),
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, args []string) error {
			if after < 0 || every < 0 || (every > 0 && after == 0) {
				return usage(errors.New("--after and --every count writes from 1, and --after 0 only starts the count"))
			}
			if cmd.Flags().Changed("after") {
				return l.Crash(cmd.Context(), args[0], after, every)
			}
			writes, err := l.Writes(cmd.Context(), args[0])
			for i, write := range writes {
				if write.Killed {
					write.What += "  KILLED"
				}
				fmt.Fprintf(cmd.OutOrStdout(), "%3d  %s\n", i+1, write.What)
			}
			return err
		}),
	}
	cmd.Flags().IntVar(&after, "after", 0, "the write after which to kill it; with 0 its writes are only counted")
	cmd.Flags().IntVar(&every, "every", 0, "kill it again each time that it has made this many more")
	return cmd
}

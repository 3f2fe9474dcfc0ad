package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodelife/nodelife/hack/lab/internal/lab"
)

func newUpgrade() *cobra.Command {
	var to string
	var down time.Duration
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Play an upgrade: the version progresses, the API restarts and the pools roll out; return once they have settled",
		Args:  cobra.NoArgs,
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error {
			if _, err := version.ParseSemantic(to); err != nil {
				return usage(fmt.Errorf("--to must be a version, such as 4.20.1: %w", err))
			}
			if err := l.Upgrade(cmd.Context(), to, down); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "lab %s is at %s\n", l.Name, to)
			return err
		}),
	}
	nightly := "4.21.0-0.lab-" + time.Now().UTC().Format("2006-01-02-150405")
	cmd.Flags().StringVar(&to, "to", nightly, "the new version; by default it is named as a nightly payload of this moment")
	cmd.Flags().DurationVar(&down, "down", 0, "how long the API stays down in each of its two restarts")
	return cmd
}

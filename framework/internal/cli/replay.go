package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/replay"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

func (a *app) replay() *cobra.Command {
	return &cobra.Command{
		Use:   "replay DIR",
		Short: "Judge a run or a watch again from its recording, with no cluster",
		Long:  "Judge the " + recording.FileName + " of a run's artifact directory with this release's stages. It changes nothing, and exits as that run would.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			recorded, err := recording.Load(dirs[0])
			if err != nil {
				return err
			}
			run, err := replay.Judge(recorded)
			if err != nil {
				return fmt.Errorf("%s: %w", dirs[0], err)
			}
			a.exit = run.ExitCode()
			_, err = io.WriteString(cmd.OutOrStdout(), text.Printable(replayed(recorded.Run, run)))
			return err
		},
	}
}

func replayed(then, now *result.Run) string {
	var out strings.Builder
	fmt.Fprintf(&out, "recorded by nodelife %s on OpenShift %s, platform %s\n\n", text.Line(then.Suite), text.Line(then.Cluster.Version), text.Line(then.Cluster.Platform))
	for _, s := range now.Scenarios {
		fmt.Fprintf(&out, "%-13s %s", text.Line(string(s.Result)), text.Line(s.ID))
		if i := slices.IndexFunc(then.Scenarios, func(was result.Scenario) bool { return was.ID == s.ID }); i >= 0 && then.Scenarios[i].Result != s.Result {
			fmt.Fprintf(&out, " (in the run: %s)", text.Line(string(then.Scenarios[i].Result)))
		}
		if out.WriteString("\n"); s.Result == result.Failed || s.Result == result.Inconclusive {
			fmt.Fprintf(&out, "\n%s\n\n", s.Message)
		}
	}
	if now.Message != "" {
		fmt.Fprintf(&out, "\n%s\n", now.Message)
	}
	fmt.Fprintf(&out, "\nverdict: %s\n", now.Verdict)
	return out.String()
}

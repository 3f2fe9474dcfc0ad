package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/observe/replay"
	"github.com/nodelife/nodelife/framework/internal/report/console"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

func (a *app) replay() *cobra.Command {
	return &cobra.Command{
		Use:   "replay DIR",
		Short: "Judge a run or a watch again from its recording, with no cluster",
		Long: "Judge the " + recording.FileName + " of a run's artifact directory with this release's stages. " +
			"It changes nothing, and exits as that run would.",
		Args: cobra.ExactArgs(1),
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
			return printReplay(cmd.OutOrStdout(), recorded.Run, run)
		},
	}
}

// printReplay gives each failure in full, as the run did when it came to it, and then the summary.
func printReplay(out io.Writer, recorded, judged *result.Run) (err error) {
	printer := console.New(out, text.Redactor{}, func(broken error) { err = broken })
	printer.Line(console.Plain, "recorded by nodelife %s on OpenShift %s, platform %s",
		text.Line(recorded.Suite), text.Line(recorded.Cluster.Version), text.Line(recorded.Cluster.Platform))
	for _, s := range judged.Scenarios {
		if s.Result == result.Failed || s.Result == result.Inconclusive {
			printer.Line(console.Tones[s.Result], "\n%s %s", text.Line(s.ID), s.Result)
			printer.Line(console.Plain, "\n%s", s.Message)
		}
	}
	printer.Summarise(console.Summary{Run: judged, Recorded: recorded})
	return err
}

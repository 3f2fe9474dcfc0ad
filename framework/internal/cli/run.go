package cli

import (
	"context"
	"io"

	"github.com/onsi/ginkgo/v2/formatter"
	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/framework/internal/cleanup"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/plan"
	"github.com/nodelife/nodelife/framework/internal/run"
	"github.com/nodelife/nodelife/framework/result"
)

func (a *app) run() *cobra.Command {
	options := flags.Options{Suite: a.suite}
	choice := selection{all: a.suite.Scenarios}
	cmd := &cobra.Command{
		Use:   "run [SCENARIO...]",
		Short: "Run scenarios against a cluster",
		Long: `Run the named scenarios, or all that apply. Without --allow-disruption only the harmless ones run.
Each flag can also be set as NODELIFE_<FLAG>, such as NODELIFE_ALLOW_DISRUPTION=true.

Exit codes: 0 passed, 10 regression, 11 could not test, 12 cleanup incomplete, 130 interrupted, 2 wrong usage.`,
		Example: "  nodelife run --allow-disruption\n  nodelife run --bug 1702626 --allow-disruption --artifact-dir before",
		RunE: func(cmd *cobra.Command, names []string) error {
			request, err := a.request(cmd, &options, &choice, names)
			if err == nil {
				err = checkConsent(request.Planned, options)
			}
			if err != nil {
				return err
			}
			record, err := execute(cmd.Context(), request)
			if err == nil {
				a.exit = record.ExitCode()
			}
			return err
		},
	}
	options.BindRun(cmd.Flags())
	choice.bind(cmd)
	return cmd
}

func (a *app) plan() *cobra.Command {
	options := flags.Options{Suite: a.suite}
	choice := selection{all: a.suite.Scenarios}
	var format string
	cmd := &cobra.Command{
		Use:   "plan [SCENARIO...]",
		Short: "Show what a run would do, changing nothing",
		RunE: func(cmd *cobra.Command, names []string) error {
			request, err := a.request(cmd, &options, &choice, names)
			if err == nil {
				a.exit, err = plan.Run(cmd.Context(), plan.Request{
					Options: request.Options, Scenarios: request.Planned, Format: plan.Format(format), Out: request.Out,
				})
			}
			return err
		},
	}
	options.BindPlan(cmd.Flags())
	cmd.Flags().StringVarP(&format, "output", "o", string(plan.Table), "table, wide (with all that each scenario does) or json")
	choice.bind(cmd)
	return cmd
}

func (a *app) cleanup() *cobra.Command {
	options := flags.Options{Suite: a.suite}
	var request cleanup.Request
	cmd := &cobra.Command{
		Use:   "cleanup",
		Short: "Undo whatever an earlier run left",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := a.complete(cmd, &options)
			if err == nil {
				request.Options, request.Out = options, cmd.OutOrStdout()
				a.exit, err = cleanup.Run(cmd.Context(), request)
			}
			return err
		},
	}
	options.BindCleanup(cmd.Flags())
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "list what would be undone, with each entry's ID, changing nothing")
	cmd.Flags().IntSliceVar(&request.Forget, "forget", nil,
		"drop the entry with this `ID`, which you have dealt with yourself, and undo the rest; repeat it or separate by commas")
	return cmd
}

func (a *app) request(cmd *cobra.Command, options *flags.Options, choice *selection, names []string) (run.Request, error) {
	if err := a.complete(cmd, options); err != nil {
		return run.Request{}, err
	}
	selected, bug, err := choice.choose(names)
	if err == nil {
		err = matchConfigFile(selected, options, cmd.Flags().Changed(flags.ConfigFlag) && choice.shard == "")
	}
	return run.Request{Options: *options, Planned: selected, Bug: bug, Out: cmd.OutOrStdout()}, err
}

// execute runs the suite outside go test. Its errors are wrong usage.
func execute(ctx context.Context, request run.Request) (*result.Run, error) {
	r, err := run.New(ctx, request)
	if err != nil {
		return nil, err
	}
	// The runner prints the progress and decides the verdict, so Ginkgo's account of both is dropped.
	formatter.ColorableStdOut, formatter.ColorableStdErr = io.Discard, io.Discard
	return r.RunSpecs(ignoreFailure{}, request.Planned), nil
}

type ignoreFailure struct{}

func (ignoreFailure) Fail() {}

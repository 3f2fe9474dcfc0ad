// Package cli is the command line of nodelife-lab.
package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/nodelife/nodelife/hack/lab/internal/components/approver"
	"github.com/nodelife/nodelife/hack/lab/internal/components/diagnostics"
	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/components/mcd"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/jitter"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms"
	"github.com/nodelife/nodelife/hack/lab/internal/supervisor"
)

// exitError ends the program with a code other than 1, and with a message if it has one.
type exitError struct {
	code int
	err  error
}

func (e exitError) Error() string { return fmt.Sprint(e.err) }

func usage(err error) error { return exitError{2, err} }

// Main runs the command line and returns the exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctrllog.SetLogger(klog.Background())
	jitter.Start()
	root, accepted := newRoot(), false
	root.PersistentPreRun = func(*cobra.Command, []string) { accepted = true }
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	exit := exitError{1, err}
	switch {
	case errors.As(err, &exit):
	case !accepted:
		exit.code = 2
	case ctx.Err() != nil:
		exit.code = 130
	}
	if exit.err != nil {
		fmt.Fprintln(os.Stderr, "nodelife-lab:", exit.err)
	}
	return exit.code
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "nodelife-lab",
		Short:         "A real Kubernetes cluster on one machine that presents itself as OpenShift, and can carry a bug",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().String("name", cmp.Or(os.Getenv("NODELIFE_LAB_NAME"), "default"), "the lab's name (NODELIFE_LAB_NAME)")
	root.AddCommand(newUp(), newExec(), newHost(), newConsole(), newFault(), newProve(), newNeighbours(),
		newInventory(), newRestartAPI(), newCrash(), newUpgrade(), newAuditLog(), newDown(), newInternal())
	return root
}

// onLab makes the body of a command that acts on the lab that --name names.
func onLab(run func(cmd *cobra.Command, l lab.Lab, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		l, err := lab.Named(cmd.Flag("name").Value.String())
		if err != nil {
			return usage(err)
		}
		if os.Geteuid() != 0 {
			return usage(errors.New("the lab needs root, to make namespaces and run nodes: use sudo"))
		}
		return run(cmd, l, args)
	}
}

// newInternal holds the commands that the lab runs itself.
func newInternal() *cobra.Command {
	internal := &cobra.Command{Use: "internal", Hidden: true}
	internal.AddCommand(newRPMOSTree(), newFirstBoot(), newMachineAPI())
	internal.AddCommand(&cobra.Command{
		Use: "supervise",
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error {
			return supervisor.Run(cmd.Context(), l, platforms.New)
		}),
	}, &cobra.Command{
		Use:  "machine-config-daemon",
		RunE: func(cmd *cobra.Command, _ []string) error { return mcd.Run(cmd.Context()) },
	}, &cobra.Command{
		Use:  "network-check-target",
		RunE: func(cmd *cobra.Command, _ []string) error { return diagnostics.Run(cmd.Context()) },
	}, &cobra.Command{
		Use:  "machine-approver",
		RunE: func(cmd *cobra.Command, _ []string) error { return approver.Run(cmd.Context(), approver.MachineAPI) },
	}, &cobra.Command{
		Use:  "machine-approver-capi",
		RunE: func(cmd *cobra.Command, _ []string) error { return approver.Run(cmd.Context(), approver.ClusterAPI) },
	})
	return internal
}

func newMachineAPI() *cobra.Command {
	var program machineapi.BuiltIn
	var share string
	cmd := &cobra.Command{Use: "machine-api", RunE: func(cmd *cobra.Command, _ []string) error {
		program.Faults = fault.In(share)
		return program.Run(cmd.Context())
	}}
	cmd.Flags().StringVar(&share, "share", "", "")
	cmd.Flags().BoolVar(&program.Migration, "migration", false, "")
	cmd.Flags().StringVar(&program.Actuator, "actuator", "", "")
	cmd.Flags().StringVar(&program.WebhookAddress, "webhook-address", "", "")
	cmd.Flags().StringVar(&program.WebhookPair, "webhook-pair", "", "")
	return cmd
}

func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

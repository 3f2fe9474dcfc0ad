package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/hack/lab/internal/components/mcd"
	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/ostree"
)

// This file has the internal commands that a host's own scripts run.

func newRPMOSTree() *cobra.Command {
	return &cobra.Command{
		Use: "rpm-ostree", DisableFlagParsing: true,
		RunE: onHost(func(cmd *cobra.Command, disk *os.Root, args []string) error {
			if err := (ostree.Sysroot{Disk: disk}).Run(cmd.OutOrStdout(), args...); err != nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "error:", err)
				return exitError{code: 1}
			}
			return nil
		}),
	}
}

func newFirstBoot() *cobra.Command {
	return &cobra.Command{
		Use: "machine-config-daemon-firstboot",
		RunE: onHost(func(cmd *cobra.Command, disk *os.Root, _ []string) error {
			reboot, err := mcd.FirstBoot(cmd.Context(), disk)
			if reboot && err == nil {
				return exitError{code: hardware.ExitReboot}
			}
			return err
		}),
	}
}

// onHost makes the body of a command that changes the root directory, and so refuses to run anywhere but on a lab's host.
func onHost(run func(cmd *cobra.Command, disk *os.Root, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if _, err := os.Stat("/etc/lab/host.env"); err != nil {
			return fmt.Errorf("this is not a host of a lab: %w", err)
		}
		disk, err := os.OpenRoot("/")
		if err != nil {
			return err
		}
		defer disk.Close()
		return run(cmd, disk, args)
	}
}

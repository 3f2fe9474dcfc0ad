package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/nodelife/nodelife/hack/lab/internal/lab"
)

func newExec() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec -- COMMAND...",
		Short: "Run a command in the lab's network, with its kubeconfig, oc, nodelife and the platform's variables",
		Args:  cobra.MinimumNArgs(1),
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, args []string) error {
			signal.Reset() // one that this program caught would never reach the command
			err := l.Exec(cmd.Context(), args)
			if errors.As(err, new(*exec.Error)) {
				return exitError{127, err}
			}
			return err
		}),
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

func newHost() *cobra.Command {
	return &cobra.Command{
		Use:   "host NODE -- COMMAND...",
		Short: "Run a command as root on a node",
		Args:  cobra.MinimumNArgs(2),
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, args []string) error {
			terminal := term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
			process, err := l.StartOnHost(cmd.Context(), args[0], terminal, args[1:])
			if err != nil {
				return err
			}
			err = process.Wait()
			if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && exit.Exited() {
				return exitError{code: exit.ExitCode()}
			}
			return err
		}),
	}
}

func newConsole() *cobra.Command {
	return &cobra.Command{
		Use:   "console NODE",
		Short: "Print a host's console",
		Args:  cobra.ExactArgs(1),
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, args []string) error {
			text, err := l.Console(cmd.Context(), args[0])
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), text)
			}
			return err
		}),
	}
}

func newInventory() *cobra.Command {
	return &cobra.Command{
		Use:   "inventory",
		Short: "List the platform's resources and the hosts, so that a leak shows as a difference",
		Args:  cobra.NoArgs,
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error {
			lines, err := l.Inventory(cmd.Context())
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.Join(lines, "\n"))
			}
			return err
		}),
	}
}

func newAuditLog() *cobra.Command {
	return &cobra.Command{
		Use:   "audit-log",
		Short: "Print the API server's audit log, one JSON event a line",
		Args:  cobra.NoArgs,
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error {
			log, err := os.Open(l.Path(lab.AuditLog))
			if err != nil {
				return fmt.Errorf("lab %s has no audit log: %w", l.Name, err)
			}
			defer log.Close()
			_, err = io.Copy(cmd.OutOrStdout(), log)
			return err
		}),
	}
}

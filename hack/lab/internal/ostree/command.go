package ostree

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

const version = `rpm-ostree:
 Version: '2025.6'
 Git: lab
 Features:
  - rust
  - compose
  - container
`

// Run is the rpm-ostree command. It refuses what it does not model, so that nothing can pass for done.
func (s Sysroot) Run(out io.Writer, args ...string) error {
	root := &cobra.Command{Use: "rpm-ostree", Version: version, SilenceUsage: true, SilenceErrors: true}
	root.SetVersionTemplate(version)
	override := &cobra.Command{Use: "override", Args: cobra.NoArgs}
	override.AddCommand(s.transaction("remove", 1, (*Deployment).removeFromBase), s.transaction("reset", 1, (*Deployment).restoreToBase))
	upgrade := s.transaction("upgrade", 0, func(*Deployment, []string) error { return nil })
	upgrade.Aliases = []string{"update"}
	rebase := s.transaction("rebase", 1, (*Deployment).rebase)
	rebase.Flags().Bool("experimental", false, "")
	root.AddCommand(s.statusCommand(), s.kargsCommand(), s.cleanupCommand(), override, upgrade, rebase,
		s.transaction("install", 1, (*Deployment).install), s.transaction("uninstall", 1, (*Deployment).uninstall))
	root.SetOut(out)
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read this process's own arguments.
	return root.Execute()
}

// transaction returns a command that makes one change, and any to the layered packages with it.
func (s Sysroot) transaction(name string, minArgs int, change func(*Deployment, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: name, Args: cobra.MinimumNArgs(minArgs)}
	install := cmd.Flags().StringArray("install", nil, "")
	uninstall := cmd.Flags().StringArray("uninstall", nil, "")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return s.stage(cmd.OutOrStdout(), func(d *Deployment) error {
			return errors.Join(d.uninstall(*uninstall), change(d, args), d.install(*install))
		})
	}
	return cmd
}

// stage makes a change to the next deployment, or else leaves everything as it was.
func (s Sysroot) stage(out io.Writer, change func(*Deployment) error) error {
	deployment, err := s.next()
	if err != nil {
		return err
	}
	before := fmt.Sprint(deployment)
	if err := change(deployment); err != nil {
		return err
	}
	if err := deployment.checkKernel(); err != nil {
		return err
	}
	if fmt.Sprint(deployment) == before {
		_, err := fmt.Fprintln(out, "No changes.")
		return err
	}
	if err := s.write(stagedFile, deployment); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, `Changes queued for next boot. Run "systemctl reboot" to start a reboot`)
	return err
}

// transport begins the reference of an image that is pulled from a registry.
const transport = "ostree-unverified-registry:"

func (d *Deployment) rebase(args []string) error {
	image, ok := strings.CutPrefix(args[0], transport)
	if !ok {
		return fmt.Errorf("the lab's hosts rebase only to %sIMAGE, and not to %s", transport, args[0])
	}
	if image == d.Image {
		return refusal("Old and new refs are equal: %s", args[0])
	}
	d.Image = image
	_, err := pull(image)
	return err
}

func (s Sysroot) cleanupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cleanup", Args: cobra.NoArgs}
	chosen := map[string]*bool{
		stagedFile:   cmd.Flags().BoolP("pending", "p", false, ""),
		rollbackFile: cmd.Flags().BoolP("rollback", "r", false, ""),
	}
	cmd.MarkFlagsOneRequired("pending", "rollback")
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		for file, remove := range chosen {
			if *remove {
				err = errors.Join(err, s.Disk.RemoveAll(file))
			}
		}
		return err
	}
	return cmd
}

// refusal is an error in the original's words, which begin with a capital.
func refusal(format string, args ...any) error { return fmt.Errorf(format, args...) }

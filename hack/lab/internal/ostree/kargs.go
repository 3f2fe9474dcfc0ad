package ostree

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// kargsCommand changes the arguments of the next boot. With no flag it prints those, which need not be the running kernel's.
func (s Sysroot) kargsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "kargs", Args: cobra.NoArgs}
	flag := func(name string) *[]string { return cmd.Flags().StringArray(name, nil, "") }
	remove, add, addIfMissing, removeIfPresent := flag("delete"), flag("append"), flag("append-if-missing"), flag("delete-if-present")
	change := func(d *Deployment) error {
		// The order is the original's, whatever the order of the flags. So an argument that is
		// appended and also deleted if present goes from its old place.
		existing := slices.Clone(d.KernelArguments)
		for _, argument := range *remove {
			if err := d.deleteArgument(argument); err != nil {
				return err
			}
		}
		d.KernelArguments = append(d.KernelArguments, *add...)
		for _, argument := range *addIfMissing {
			if !slices.Contains(existing, argument) {
				d.KernelArguments = append(d.KernelArguments, argument)
			}
		}
		for _, argument := range *removeIfPresent {
			if !slices.Contains(existing, argument) {
				continue
			}
			if err := d.deleteArgument(argument); err != nil {
				return err
			}
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().NFlag() > 0 {
			return s.stage(cmd.OutOrStdout(), change)
		}
		next, err := s.next()
		if err == nil {
			cmd.Println(strings.Join(next.allArguments(), " "))
		}
		return err
	}
	return cmd
}

// deleteArgument removes one argument. A bare key stands for its argument if there is only one.
func (d *Deployment) deleteArgument(argument string) error {
	key, _, hasValue := strings.Cut(argument, "=")
	var withKey []int
	for i, present := range d.KernelArguments {
		if present == key || strings.HasPrefix(present, key+"=") {
			withKey = append(withKey, i)
		}
	}
	i := slices.Index(d.KernelArguments, argument)
	switch {
	case i >= 0:
	case len(withKey) == 0:
		return refusal("No key '%s' found", key)
	case hasValue:
		return refusal("No karg '%s' found", argument)
	case len(withKey) > 1:
		return refusal("Multiple values for key '%s' found", key)
	default:
		i = withKey[0]
	}
	d.KernelArguments = slices.Delete(d.KernelArguments, i, i+1)
	return nil
}

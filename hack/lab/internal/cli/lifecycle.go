package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/hack/lab/internal/components"
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// maxWorkers leaves addresses in a subnet for the workers that scenarios add.
const maxWorkers = 50

func newUp() *cobra.Command {
	var options lab.Options
	var original, without, patches []string
	var machines string
	cmd := &cobra.Command{
		Use:   "up --platform PLATFORM",
		Short: "Start a lab, and return once its cluster is healthy",
		Args:  cobra.NoArgs,
		RunE: onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error {
			options.Real, options.Without = componentNames(original), componentNames(without)
			switch component.Name(machines) {
			case component.MachineAPI:
			case component.ClusterAPI:
				options.Real = append(options.Real, component.ClusterAPI)
			default:
				return usage(errors.New("--machines must be machine-api or cluster-api"))
			}
			if options.Topology.IsSmall() && !cmd.Flags().Changed("workers") {
				options.Workers = 0
			}
			// The Machine API is real on every lab, so a patch is enough to ask for its program.
			if slices.ContainsFunc(patches, func(patch string) bool { return strings.HasPrefix(patch, string(component.MachineAPI)) }) {
				options.Real = append(options.Real, component.MachineAPI)
			}
			if err := errors.Join(checkUp(options), checkSeed(cmd, options.Busy)); err != nil {
				return usage(err)
			}
			var err error
			if options.Patches, err = readPatches(options, patches); err != nil {
				return usage(err)
			}
			started := time.Now()
			step := func(text string) { cmd.PrintErrf("%5.1fs  %s\n", time.Since(started).Seconds(), text) }
			if err := l.Up(cmd.Context(), options, step); err != nil {
				return err
			}
			step(fmt.Sprintf("lab %s is up", l.Name))
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Platform, "platform", "", "one of "+strings.Join(platforms.Names(), ", "))
	flags.IntVar(&options.Workers, "workers", lab.DefaultWorkers, "the number of workers")
	flags.StringVar((*string)(&options.IPFamily), "ip-family", string(provider.V4), "v4, or on bare metal dual or v6")
	flags.StringVar((*string)(&options.Topology), "topology", string(provider.Standard),
		"standard, or compact or single-node, whose control plane takes the workloads and which have no workers unless you ask")
	flags.StringVar(&machines, "machines", string(component.MachineAPI),
		"the API that makes the workers: machine-api, or on aws cluster-api, whose real programs are built if need be")
	flags.StringSliceVar(&options.Faults, "fault", nil, "a fault to set once the cluster is healthy; may be repeated")
	flags.DurationVar(&options.BootDelay, "boot-delay", 0, "the time that every later boot takes before it starts")
	flags.Uint64Var(&options.Jitter, "jitter", 0, "lengthen boots and the controllers' delays by chance, from this seed")
	flags.Uint64Var(&options.Busy, "busy", 0, "add tenants, and neighbours who act at moments that follow from this seed")
	flags.StringSliceVar(&original, "real", nil,
		"run the real programs in place of the stand-ins for "+realChoices+", and build them if need be")
	flags.StringArrayVar(&patches, "patch", nil,
		"PROGRAM=FILE builds one of the --real programs with a patch against its repository; may be repeated")
	flags.StringSliceVar(&without, "without", nil, "leave out any of "+components.Join(components.Optional))
	return cmd
}

var realChoices = components.Join(components.MayBeReal) + " or " + string(components.All)

func componentNames(words []string) []component.Name {
	var names []component.Name
	for _, word := range words {
		names = append(names, component.Name(word))
	}
	return names
}

func checkUp(options lab.Options) error {
	switch {
	case !slices.Contains(platforms.Names(), options.Platform):
		return fmt.Errorf("--platform must be one of %s", strings.Join(platforms.Names(), ", "))
	case options.Workers < 0 || options.Workers > maxWorkers:
		return fmt.Errorf("--workers must be from 0 to %d", maxWorkers)
	case options.IPFamily != provider.V4 && !options.IPFamily.HasV6():
		return errors.New("--ip-family must be v4, dual or v6")
	case options.IPFamily.HasV6() && !strings.HasPrefix(options.Platform, "baremetal"):
		return fmt.Errorf("--ip-family %s is for baremetal and baremetal-upi only", options.IPFamily)
	case options.Topology != provider.Standard && !options.Topology.IsSmall():
		return errors.New("--topology must be standard, compact or single-node")
	case options.BootDelay < 0:
		return errors.New("--boot-delay must not be negative")
	case options.Busy != 0 && (options.Workers == 0 || slices.Contains(options.Without, component.ControllerManager)):
		return fmt.Errorf("--busy needs a worker and the %s, for the tenants", component.ControllerManager)
	}
	_, err := options.Components()
	return err
}

// checkSeed refuses --busy 0, which would give a quiet lab to someone who asked for a busy one.
func checkSeed(cmd *cobra.Command, seed uint64) error {
	if seed == 0 && cmd.Flags().Changed("busy") {
		return errors.New("--busy takes a seed of at least 1")
	}
	return nil
}

func newDown() *cobra.Command {
	return &cobra.Command{
		Use:   "down",
		Short: "Remove a lab, or what a crash left of it",
		Args:  cobra.NoArgs,
		RunE:  onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error { return l.Down(cmd.Context()) }),
	}
}

func newRestartAPI() *cobra.Command {
	var down time.Duration
	cmd := &cobra.Command{
		Use:   "restart-api",
		Short: "Kill the API server, and return once it is ready again",
		Args:  cobra.NoArgs,
		RunE:  onLab(func(cmd *cobra.Command, l lab.Lab, _ []string) error { return l.RestartAPI(cmd.Context(), down) }),
	}
	cmd.Flags().DurationVar(&down, "down", 0, "how long it stays down before it starts")
	return cmd
}

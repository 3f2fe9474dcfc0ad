package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodelife/nodelife/hack/lab/internal/components"
	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/lab"
	"github.com/nodelife/nodelife/hack/lab/internal/prove"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

type proveOptions struct {
	recordings                  string
	output, platform, artifacts string
	parallel, repeat            int
	busy                        uint64
	original                    []string
}

func newProve() *cobra.Command {
	var options proveOptions
	cmd := &cobra.Command{
		Use:   "prove [FAULT...]",
		Short: "Show that each fault's scenario passes without it and fails at the predicted stage with it",
		RunE:  onLab(options.run),
	}
	flags := cmd.Flags()
	flags.StringVarP(&options.output, "output", "o", "table", "table, json or markdown")
	flags.StringVar(&options.platform, "platform", "", "only the proofs on this platform")
	flags.StringSliceVar(&options.original, "real", nil,
		"run the proofs on the real programs of "+realChoices+", in place of those on the stand-ins")
	flags.StringVar(&options.artifacts, "artifact-dir", "",
		"where to keep every run's reports (default: a temporary directory, kept on failure)")
	flags.StringVar(&options.recordings, "recordings", "", "a directory that gets the recording of each proof that holds")
	flags.IntVar(&options.parallel, "parallel", 3, "how many labs run at once")
	flags.IntVar(&options.repeat, "repeat", 1, "how often in a row each proof must hold")
	flags.Uint64Var(&options.busy, "busy", 0, "give the labs tenants and neighbours, from this seed")
	return cmd
}

func (o *proveOptions) run(cmd *cobra.Command, l lab.Lab, names []string) error {
	printResults := map[string]func(io.Writer, []prove.Result) error{
		"table": prove.Table, "markdown": prove.Markdown,
		"json": func(w io.Writer, results []prove.Result) error { return printJSON(w, results) },
	}[o.output]
	if printResults == nil || o.parallel < 1 || o.repeat < 1 {
		return usage(errors.New("-o must be table, json or markdown, and --parallel and --repeat at least 1"))
	}
	if err := checkSeed(cmd, o.busy); err != nil {
		return usage(err)
	}
	faults, err := o.choose(names)
	if err != nil {
		return usage(err)
	}
	runner := &prove.Runner{
		Prefix: fmt.Sprintf("%.24s-prove-%d", l.Name, os.Getpid()), Artifacts: o.artifacts, Busy: o.busy,
		Log: func(format string, args ...any) { cmd.PrintErrf(format+"\n", args...) },
	}
	if runner.Program, err = programBesideSuite(); err != nil {
		return err
	}
	if _, err := tools.Find(); err != nil {
		return err
	}
	if o.artifacts == "" {
		if runner.Artifacts, err = os.MkdirTemp("", "nodelife-prove-"); err != nil {
			return err
		}
	}
	results := prove.Run(cmd.Context(), faults, o.repeat, o.parallel, runner.Try)
	if err := printResults(cmd.OutOrStdout(), results); err != nil {
		return err
	}
	if o.recordings != "" {
		if err := prove.KeepRecordings(o.recordings, results); err != nil {
			return err
		}
	}
	if o.busy != 0 {
		runner.Log("runs repeated because a neighbour may have kept them from testing: %d", runner.Repeats())
	}
	if slices.ContainsFunc(results, func(r prove.Result) bool { return !r.Holds }) {
		return fmt.Errorf("not every proof holds; the runs' reports are in %s", runner.Artifacts)
	}
	if alike := prove.Alike(results); len(alike) > prove.MostAlike {
		return fmt.Errorf("%d faults cannot be told from another by stage, cause and likely cause, and at most %d may be alike: %s",
			len(alike), prove.MostAlike, strings.Join(alike, ", "))
	} else if len(alike) > 0 {
		runner.Log("these faults share their stage, cause and likely cause with another: %s", strings.Join(alike, ", "))
	}
	if o.artifacts == "" {
		return os.RemoveAll(runner.Artifacts)
	}
	return nil
}

// choose returns the named faults, or all, with the proofs that the options leave.
func (o *proveOptions) choose(names []string) ([]fault.Fault, error) {
	for _, name := range names {
		if _, err := fault.Find(name); err != nil {
			return nil, err
		}
	}
	original, known := componentNames(o.original), append(slices.Clone(components.MayBeReal), component.ClusterAPI)
	if slices.Contains(original, components.All) {
		original = known
	}
	if slices.ContainsFunc(original, func(name component.Name) bool { return !slices.Contains(known, name) }) {
		return nil, fmt.Errorf("--real takes only %s or %s", components.Join(known), components.All)
	}
	var chosen []fault.Fault
	for _, f := range fault.Catalogue() {
		named := slices.Contains(names, f.Name)
		f.Proofs = slices.DeleteFunc(slices.Clone(f.Proofs), func(p fault.Proof) bool {
			switch {
			case o.platform != "" && p.Platform != o.platform:
				return true
			case len(original) > 0:
				return !slices.Contains(original, p.Real)
			}
			// Nothing is built unless it was asked for, if only by the name of a fault that no stand-in carries.
			return p.Real != "" && (!named || f.Carrier.StandIn)
		})
		switch {
		case named && len(f.Proofs) == 0:
			return nil, fmt.Errorf("fault %s has no proof to run", f.Name)
		case len(f.Proofs) > 0 && (named || len(names) == 0):
			chosen = append(chosen, f)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no proof is on platform %q with these programs", o.platform)
	}
	return chosen, nil
}

// programBesideSuite returns this program's path, once sure that exec will find nodelife.
func programBesideSuite() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, suite := range []string{filepath.Join(filepath.Dir(self), "nodelife"), "nodelife"} {
		if _, err := exec.LookPath(suite); err == nil {
			return self, nil
		}
	}
	return "", errors.New("nodelife is neither beside nodelife-lab nor on the PATH: run make build")
}

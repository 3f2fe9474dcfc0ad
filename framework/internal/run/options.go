package run

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/run/preflight"
)

// defaultArtifactDir is used when neither the flag nor a variable names one.
const defaultArtifactDir = "nodelife-artifacts"

// Options are the settings that every way of running the suite shares.
type Options struct {
	// Suite must be set before any flag is bound.
	Suite Suite

	Kubeconfig, Context string
	ArtifactDir         string
	Timeouts            wait.Timeouts

	AllowDisruption bool
	Node            string
	Image           string
	MaxExtraWorkers int
	FreshWorkers    bool
	Parallel        int
	Source          change.Source

	Repeat        int
	KeepOnFailure bool
	Settle        time.Duration
	Reports       report.Options
}

// BindCluster adds the flags that say which cluster to use.
func (o *Options) BindCluster(flags *pflag.FlagSet) {
	flags.StringVar(&o.Kubeconfig, "kubeconfig", "", "path of the kubeconfig (default: $KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&o.Context, "context", "", "the kubeconfig's context to use")
}

// BindArtifacts adds the flag that says where a command writes its files.
func (o *Options) BindArtifacts(flags *pflag.FlagSet, files string) {
	flags.StringVar(&o.ArtifactDir, "artifact-dir", "", "directory for "+files+" (default: $ARTIFACT_DIR, else ./"+defaultArtifactDir+")")
}

func (o *Options) bindTimeouts(flags *pflag.FlagSet) {
	o.Timeouts = wait.Timeouts{}
	flags.Var(wait.TimeoutFlag{Timeouts: o.Timeouts, Added: o.Suite.Stages}, "timeout", "how long a stage may take, such as boot=30m; repeat it or separate by commas")
}

func (o *Options) bindReports(flags *pflag.FlagSet) {
	flags.StringVar(&o.Reports.SuiteName, "junit-suite", report.DefaultSuiteName, "name of the test suite in the JUnit report")
	flags.Var(&o.Reports.Lifecycle, "lifecycle", "how the reports mark the tests for OpenShift CI; it does not change the exit code")
}

// BindCleanup adds the flags that undoing needs.
func (o *Options) BindCleanup(flags *pflag.FlagSet) {
	o.BindArtifacts(flags, "reports, evidence and the ledger's copy")
	o.bindTimeouts(flags)
}

// BindWatch adds the flags that a watch shares with a run.
func (o *Options) BindWatch(flags *pflag.FlagSet) {
	o.BindArtifacts(flags, "the reports and the recording")
	o.bindTimeouts(flags)
	flags.DurationVar(&o.Settle, "settle", wait.DefaultSettle, "how long the cluster must stay upgraded for --until upgraded")
	o.bindReports(flags)
}

// BindPlan adds the flags that decide what a scenario would do.
func (o *Options) BindPlan(flags *pflag.FlagSet) {
	flags.BoolVar(&o.AllowDisruption, "allow-disruption", false, "consent to scenarios that add or disturb a node")
	flags.StringVar(&o.Node, "node", "", "an existing worker for the scenarios that can borrow one (label needs:spare-worker); others still add their own")
	flags.IntVar(&o.MaxExtraWorkers, "max-extra-workers", workers.DefaultLimit, "how many workers the run may add at a time, those that boot ahead of need included")
	flags.IntVar(&o.Parallel, "parallel", 1, "how many scenarios may run at once, where they cannot affect each other; they share --max-extra-workers")
	flags.BoolVar(&o.FreshWorkers, "fresh-workers", false, "boot every disposable worker when it is needed, and use it for one scenario only")
	flags.StringVar(&o.Source.MachineSet, "machineset", "", "the MachineSet that disposable workers are cloned from (default: the first with a ready plain worker)")
	flags.Var(&o.Source.Patch, "provider-spec-patch", "a merge patch in YAML or JSON for the provider spec of those workers")
	flags.StringVar(&o.Image, "image", "", "image for the suite's pods, with bash, curl, sleep and chroot (default: the machine-config daemon's)")
}

// BindRun adds all the rest.
func (o *Options) BindRun(flags *pflag.FlagSet) {
	o.BindCleanup(flags)
	o.BindPlan(flags)
	flags.IntVar(&o.Repeat, "repeat", 1, "run each scenario this many times, and count the passes")
	flags.BoolVar(&o.KeepOnFailure, "keep-on-failure", false, "stop at the first failure and leave the cluster as it is, for inspection")
	flags.DurationVar(&o.Settle, "settle", wait.DefaultSettle, "how long a node must stay healthy to count as healthy")
	o.bindReports(flags)
}

// ApplyEnvironment gives each flag that was not passed the value of NODELIFE_<FLAG>.
// An empty variable counts as unset, since Prow passes every declared one.
func ApplyEnvironment(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "NODELIFE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(variable)
		if value == "" || flag.Name == "help" {
			return
		}
		// A --timeout for one stage leaves the variable's others in force.
		if given, ok := flag.Value.(wait.TimeoutFlag); ok && len(given.Timeouts) > 0 {
			value += "," + given.String()
		} else if flag.Changed {
			return
		}
		if err := flag.Value.Set(value); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", variable, err))
		}
	})
	return errors.Join(errs...)
}

// Artifacts returns the artifact directory as an absolute path.
func (o *Options) Artifacts() (string, error) {
	for _, dir := range []string{o.ArtifactDir, os.Getenv("ARTIFACT_DIR")} {
		if dir != "" {
			return filepath.Abs(dir)
		}
	}
	return filepath.Abs(defaultArtifactDir)
}

func (o *Options) preflightRequest(selected Selected) preflight.Request {
	return preflight.Request{Required: selected.Required, AllowDisruption: o.AllowDisruption, Node: o.Node, MaxExtraWorkers: o.MaxExtraWorkers}
}

func (o *Options) validatePlan() error {
	if o.MaxExtraWorkers < 0 {
		return fmt.Errorf("--max-extra-workers must not be negative, as %d is", o.MaxExtraWorkers)
	}
	if o.Parallel < 1 {
		return fmt.Errorf("--parallel must be at least 1, not %d", o.Parallel)
	}
	return nil
}

func (o *Options) validate() error {
	if o.Repeat < 1 {
		return fmt.Errorf("--repeat must be at least 1, not %d", o.Repeat)
	}
	if o.Settle < 0 {
		return fmt.Errorf("--settle must not be negative, as %s is", o.Settle)
	}
	return o.validatePlan()
}

func (o *Options) clientSettings() change.Settings {
	return change.Settings{Adapters: o.Suite.Adapters, Stages: o.Suite.Stages, Timeouts: o.Timeouts, Image: o.Image, Source: o.Source}
}

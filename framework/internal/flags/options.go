// Package flags holds the settings that the commands share: their flags, their variables, and the command lines that repeat them.
package flags

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/internal/configfile"
	"github.com/nodelife/nodelife/framework/internal/interrupt"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/scenario"
)

// defaultArtifactDir is used when neither the flag nor a variable names one.
const defaultArtifactDir = "nodelife-artifacts"

// ConfigFlag names the flag that only the scenarios which need scenario.ConfigFile read.
const ConfigFlag = "config"

const filesOfARun = "reports, evidence and the ledger's copy"

// Options are the settings that every way of running the suite shares.
type Options struct {
	// Suite must be set before any flag is bound.
	Suite catalogue.Suite

	Kubeconfig, Context string
	ArtifactDir         string
	Timeouts            wait.Timeouts

	AllowDisruption bool
	Node            string
	Image           string
	OSImage         string
	MaxExtraWorkers int
	FreshWorkers    bool
	Parallel        int
	Source          change.Source
	ConfigFile      configfile.File
	Interrupt       interrupt.Request

	Repeat        int
	Seed          uint64
	KeepOnFailure bool
	Settle        time.Duration
	Reports       report.Options

	// UnderGoTest is true if go test runs the suite, so that the binary has no command line of nodelife's.
	UnderGoTest bool
	// shaping holds the flags that change what a run does to a cluster, or how it judges.
	shaping *pflag.FlagSet
}

// BindCluster adds the flags that say which cluster to use.
func (o *Options) BindCluster(set *pflag.FlagSet) {
	set.StringVar(&o.Kubeconfig, "kubeconfig", "", "path of the kubeconfig (default: $KUBECONFIG, else ~/.kube/config)")
	set.StringVar(&o.Context, "context", "", "the kubeconfig's context to use")
}

// BindArtifacts adds the flag that says where a command writes its files.
func (o *Options) BindArtifacts(set *pflag.FlagSet, files string) {
	set.StringVar(&o.ArtifactDir, "artifact-dir", "", "directory for "+files+" (default: $ARTIFACT_DIR, else ./"+defaultArtifactDir+")")
}

func (o *Options) bindTimeouts(set *pflag.FlagSet) {
	o.Timeouts = wait.Timeouts{}
	set.Var(wait.TimeoutFlag{Timeouts: o.Timeouts, Added: o.Suite.Stages}, "timeout",
		"how long a stage may take, such as boot=30m; repeat it or separate by commas")
}

func (o *Options) bindReports(set *pflag.FlagSet) {
	set.StringVar(&o.Reports.SuiteName, "junit-suite", report.DefaultSuiteName, "name of the test suite in the JUnit report")
	set.Var(&o.Reports.Lifecycle, "lifecycle", "how the reports mark the tests for OpenShift CI; it does not change the exit code")
}

// BindCleanup adds the flags that undoing needs.
func (o *Options) BindCleanup(set *pflag.FlagSet) {
	o.BindArtifacts(set, filesOfARun)
	o.bindTimeouts(set)
}

// BindWatch adds the flags that a watch shares with a run.
func (o *Options) BindWatch(set *pflag.FlagSet) {
	o.BindArtifacts(set, "the reports and the recording")
	o.bindTimeouts(set)
	set.DurationVar(&o.Settle, "settle", wait.DefaultSettle, "how long the cluster must stay upgraded for --until upgraded")
	o.bindReports(set)
}

// BindPlan adds the flags that decide what a scenario would do.
func (o *Options) BindPlan(set *pflag.FlagSet) {
	set.BoolVar(&o.AllowDisruption, "allow-disruption", false, "consent to scenarios that add or disturb a node")
	set.StringVar(&o.Node, "node", "",
		"an existing worker for the scenarios that can borrow one (label needs:spare-worker); others still add their own")
	set.IntVar(&o.MaxExtraWorkers, "max-extra-workers", workers.DefaultLimit,
		"how many workers the run may add at a time, those that boot ahead of need included")
	set.IntVar(&o.Parallel, "parallel", 1,
		"how many scenarios may run at once, where they cannot affect each other; they share --max-extra-workers")
	set.BoolVar(&o.FreshWorkers, "fresh-workers", false, "boot every disposable worker when it is needed, and use it for one scenario only")
	set.StringVar(&o.Source.MachineSet, "machineset", "",
		"the MachineSet that disposable workers are cloned from (default: the first with a ready plain worker)")
	set.Var(&o.Source.Patch, "provider-spec-patch", "a merge patch in YAML or JSON for the provider spec of those workers")
	set.Var(&o.ConfigFile, ConfigFlag, "the MachineConfigs, KubeletConfigs and ContainerRuntimeConfigs for config-from-file")
	set.StringVar(&o.Source.BootImage, "boot-image", "",
		"the AMI, Azure image or vSphere template that the worker of old-boot-image boots from")
	set.StringVar(&o.Image, "image", "",
		"image for the suite's pods, with bash, curl, sleep and chroot (default: the machine-config daemon's)")
	set.StringVar(&o.OSImage, "os-image", "", "the pull spec that the worker of os-image moves to (default: the release's other OS stream)")
	set.Var(&o.Interrupt, "interrupt", "restart programs as a worker comes to these points; or sweep, or random")
}

// BindRun adds the flags of a run.
func (o *Options) BindRun(set *pflag.FlagSet) {
	o.shaping = pflag.NewFlagSet("", pflag.ContinueOnError)
	o.BindPlan(o.shaping)
	o.bindTimeouts(o.shaping)
	o.shaping.IntVar(&o.Repeat, "repeat", 1, "run each scenario this many times, and count the passes")
	o.shaping.Uint64Var(&o.Seed, "seed", 1, "decides what --interrupt random draws")
	o.shaping.BoolVar(&o.KeepOnFailure, "keep-on-failure", false,
		"stop at the first failure and leave the cluster as it is, for inspection")
	o.shaping.DurationVar(&o.Settle, "settle", wait.DefaultSettle, "how long a node must stay healthy to count as healthy")
	set.AddFlagSet(o.shaping)
	o.BindArtifacts(set, filesOfARun)
	o.bindReports(set)
}

// ApplyEnvironment gives each flag that was not passed the value of NODELIFE_<FLAG>.
// An empty variable counts as unset, since Prow passes every declared one.
func ApplyEnvironment(set *pflag.FlagSet) error {
	var errs []error
	set.VisitAll(func(flag *pflag.Flag) {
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

// Interrupted reports whether the run restarts programs.
func (o *Options) Interrupted() bool { return o.Interrupt.Mode != interrupt.Off }

// UsesFreshWorkers is true under --interrupt too: a restart must not harm a worker that a later repeat will take.
func (o *Options) UsesFreshWorkers() bool { return o.FreshWorkers || o.Interrupted() }

// MostRepeats is how often a scenario may run.
func (o *Options) MostRepeats() int { return interrupt.MostRepeats(o.Interrupt, o.Repeat) }

// TestName is the scenario's, unless the run is interrupted. CI keeps a history for each name.
func (o *Options) TestName(s scenario.Scenario) string {
	if !o.Interrupted() {
		return s.TestName()
	}
	return fmt.Sprintf("%s[Interrupted:%s]", s.TestName(), &o.Interrupt)
}

// ValidatePlan checks the values of the flags that [Options.BindPlan] adds.
func (o *Options) ValidatePlan() error {
	if o.MaxExtraWorkers < 0 {
		return fmt.Errorf("--max-extra-workers must not be negative, as %d is", o.MaxExtraWorkers)
	}
	if o.Parallel < 1 {
		return fmt.Errorf("--parallel must be at least 1, not %d", o.Parallel)
	}
	if o.Interrupted() && o.Parallel > 1 {
		return errors.New("--interrupt restarts controllers that every scenario needs, so it cannot go with --parallel")
	}
	if o.Interrupted() && o.Node != "" {
		return errors.New("--interrupt follows only the workers that the run adds, so it cannot go with --node")
	}
	return nil
}

// ValidateRun checks the values of the flags that [Options.BindRun] adds.
func (o *Options) ValidateRun() error {
	if o.Repeat < 1 {
		return fmt.Errorf("--repeat must be at least 1, not %d", o.Repeat)
	}
	if o.Settle < 0 {
		return fmt.Errorf("--settle must not be negative, as %s is", o.Settle)
	}
	return o.ValidatePlan()
}

// ClientSettings returns what a client of the cluster needs of the options.
func (o *Options) ClientSettings() change.Settings {
	return change.Settings{
		Adapters: o.Suite.Adapters, Stages: o.Suite.Stages, Timeouts: o.Timeouts, Image: o.Image, Source: o.Source,
		ConfigFile: o.ConfigFile, OSImage: o.OSImage,
	}
}

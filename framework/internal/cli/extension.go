package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/internal/atomicfile"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/program"
	"github.com/nodelife/nodelife/framework/internal/report"
	"github.com/nodelife/nodelife/framework/internal/report/ote"
	"github.com/nodelife/nodelife/framework/internal/run"
	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
)

func extensionTests(scenarios []scenario.Scenario) []ote.Test {
	var tests []ote.Test
	for _, each := range scenarios {
		tests = append(tests, ote.Test{
			Name: each.TestName(), Labels: each.Labels(),
			Disruptive: each.Disruptive(), OnRequest: each.OnRequest, Platforms: each.Platforms(),
			// Room for one stage to use up its timeout, and for cleanup after it.
			Duration: each.Takes, Timeout: 3*each.Takes + 40*time.Minute,
		})
	}
	return tests
}

func bindComponent(cmd *cobra.Command, component *string) {
	cmd.Flags().StringVar(component, "component", ote.DefaultComponent, "the extension's component")
}

func describing(use, short string, write func(io.Writer) error) *cobra.Command {
	var component string
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		if err := ote.CheckComponent(component); err != nil {
			return err
		}
		return write(cmd.OutOrStdout())
	}}
	bindComponent(cmd, &component)
	return cmd
}

func (a *app) info() *cobra.Command {
	return describing("info", "Describe the extension and its suites", func(w io.Writer) error {
		return ote.WriteInfo(w, extensionTests(a.suite.Scenarios))
	})
}

func (a *app) images() *cobra.Command {
	return describing("images", "List the images that the tests need, which is none", ote.WriteImages)
}

// protocolRun is the flags of run-test and run-suite. All else comes from NODELIFE_ variables.
type protocolRun struct {
	format, component   string
	timeout             time.Duration
	junitPath, htmlPath string
}

func (p *protocolRun) bind(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&p.format, "output", "o", string(ote.JSON), "json or jsonl")
	cmd.Flags().IntP("max-concurrency", "c", 1, "accepted and ignored: scenarios always run one at a time")
	cmd.Flags().DurationVar(&p.timeout, "timeout", 0, "interrupt the run after this long")
	bindComponent(cmd, &p.component)
}

func (a *app) runTest() *cobra.Command {
	var p protocolRun
	var names []string
	cmd := &cobra.Command{
		Use:   "run-test [NAME]",
		Short: "Run tests by their full names; consent is NODELIFE_ALLOW_DISRUPTION=true",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			names = append(names, args...)
			if len(names) == 0 {
				if names, err = ote.ReadNames(cmd.InOrStdin()); err != nil {
					return err
				}
			}
			if len(names) == 0 {
				return fmt.Errorf("name a test with -n; %s list -o names shows them", program.Name())
			}
			return a.runNamed(cmd, p, names)
		},
	}
	p.bind(cmd)
	cmd.Flags().StringArrayVarP(&names, "names", "n", nil, "a test's full name; may be repeated")
	return cmd
}

func (a *app) runSuite() *cobra.Command {
	var p protocolRun
	cmd := &cobra.Command{
		Use:   "run-suite NAME",
		Short: "Run a suite, such as " + ote.SuiteAll,
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			tests, err := ote.InSuite(args[0], extensionTests(a.suite.Scenarios))
			if err != nil {
				return err
			}
			var names []string
			for _, test := range tests {
				names = append(names, test.Name)
			}
			return a.runNamed(cmd, p, names)
		},
	}
	p.bind(cmd)
	cmd.Flags().StringVarP(&p.junitPath, "junit-path", "j", "", "also write the JUnit report here")
	cmd.Flags().StringVar(&p.htmlPath, "html-path", "", "also write the HTML report here")
	return cmd
}

func (a *app) runNamed(cmd *cobra.Command, p protocolRun, names []string) error {
	request, err := a.protocolRequest(names)
	if err = errors.Join(err, ote.CheckComponent(p.component), ote.CheckResultFormat(ote.Format(p.format))); err != nil {
		return err
	}
	// openshift-tests merges stderr into the results, and each result carries its own transcript.
	request.Out = io.Discard
	request.Limit = p.timeout
	record, err := execute(cmd.Context(), request)
	if err != nil {
		// The caller expects one result per name, whatever went wrong.
		why := text.NewRedactor(os.Environ()).Clean(err.Error())
		record = &result.Run{Schema: result.Schema, Verdict: result.Inconclusive, Started: time.Now(), Message: why}
	}
	names = nil
	for _, selected := range request.Planned {
		names = append(names, selected.TestName())
	}
	a.exit = record.ExitCode()
	if err != nil {
		a.exit = result.ExitUsage
	}
	return errors.Join(
		ote.WriteResults(cmd.OutOrStdout(), ote.Format(p.format), record, names, request.Options.Reports.Lifecycle),
		writeAlso(p.junitPath, func(w io.Writer) error {
			return report.JUnit(w, record, request.Options.Reports)
		}),
		writeAlso(p.htmlPath, func(w io.Writer) error { return report.HTML(w, record) }))
}

func (a *app) protocolRequest(names []string) (run.Request, error) {
	all := a.suite.Scenarios
	for _, name := range names {
		if !slices.ContainsFunc(all, func(s scenario.Scenario) bool { return s.TestName() == name }) {
			return run.Request{}, fmt.Errorf("unknown test %q: %s list -o names shows them all", name, program.Name())
		}
	}
	request := run.Request{Options: flags.Options{Suite: a.suite}}
	for _, each := range all {
		if slices.Contains(names, each.TestName()) {
			request.Planned = append(request.Planned, catalogue.Selected{Scenario: each})
		}
	}
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	request.Options.BindCluster(set)
	request.Options.BindRun(set)
	err := flags.ApplyEnvironment(set)
	if request.Options.Interrupted() {
		const why = "an interrupted test has a name that the extension does not list"
		err = errors.Join(err, errors.New("NODELIFE_INTERRUPT is for nodelife run: "+why))
	}
	request.Options.Kubeconfig = cmp.Or(a.cluster.Kubeconfig, request.Options.Kubeconfig)
	request.Options.Context = cmp.Or(a.cluster.Context, request.Options.Context)
	// Every test gets a process of its own, and all are given the same directory.
	if dir := os.Getenv(ote.ArtifactDirVariable); dir != "" && len(request.Planned) > 0 {
		request.Options.ArtifactDir = filepath.Join(dir, request.Planned[0].ID)
		// openshift-tests reports the tests itself, and CI collects reports at any depth.
		request.Options.Reports.OnlyRecord = true
	}
	return request, err
}

func writeAlso(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	return atomicfile.Render(path, write)
}

package e2e_test

import (
	"flag"
	"maps"
	"os"
	"testing"
	"time"

	// The ginkgo command recognises a suite by this import. Without it, it would drop --focus and run everything.
	"github.com/onsi/ginkgo/v2"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/e2e/internal/suite"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/result"
	"github.com/nodelife/nodelife/internal/runner"
	"github.com/nodelife/nodelife/internal/wait"
	"github.com/nodelife/nodelife/scenarios"
)

var (
	options runner.Options
	flags   = pflag.NewFlagSet("e2e", pflag.ContinueOnError)
)

func TestMain(m *testing.M) {
	options.BindCluster(flags)
	options.BindRun(flags)
	flags.VisitAll(func(f *pflag.Flag) {
		set := func(value string) error { return flags.Set(f.Name, value) }
		if f.Value.Type() == "bool" {
			flag.BoolFunc("e2e."+f.Name, f.Usage, set)
		} else {
			flag.Func("e2e."+f.Name, f.Usage, set)
		}
	})
	os.Exit(m.Run())
}

func TestE2E(t *testing.T) {
	// No variable counts here, so that go test ./... never touches anyone's cluster.
	if options.Kubeconfig == "" {
		t.Skip("pass -e2e.kubeconfig to run the suite against a cluster")
	}
	if err := runner.ApplyEnvironment(flags); err != nil {
		t.Fatal(err)
	}
	config, _ := ginkgo.GinkgoConfiguration()
	if config.ParallelTotal > 1 {
		t.Fatal("the scenarios disturb each other, so they cannot run in parallel: drop -p, and use one cluster per process")
	}
	// At its deadline go test panics, with no cleanup. The run ends in time for its own.
	budgets := wait.DefaultBudgets(configv1.AWSPlatformType) // The platform is not known yet.
	maps.Copy(budgets, options.Timeouts)
	request := runner.Request{Options: options, Adapters: suite.Adapter, Out: os.Stdout}
	if deadline, limited := t.Deadline(); limited {
		reserve := budgets[stage.Removed]
		if request.Limit = time.Until(deadline) - reserve; request.Limit < reserve {
			t.Fatalf("go test would stop in %s, and cleanup alone may take %s: pass -timeout=0", time.Until(deadline).Round(time.Second), reserve)
		}
	}
	r, err := runner.New(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	var selected []runner.Selected
	for _, scenario := range scenarios.All() {
		selected = append(selected, runner.Selected{Scenario: scenario, Required: len(config.FocusStrings) > 0})
	}
	// Ginkgo calls a run green in which everything was skipped.
	if run := suite.Run(t, r, selected); run.ExitCode() != result.ExitPassed {
		t.Fatalf("the verdict is %s", run.Verdict)
	}
}

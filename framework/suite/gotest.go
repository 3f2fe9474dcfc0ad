package suite

import (
	"cmp"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/catalogue"
	"github.com/nodelife/nodelife/framework/internal/flags"
	"github.com/nodelife/nodelife/framework/internal/run"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// GoTest runs a suite under go test, where Ginkgo's own flags and reports apply too.
type GoTest struct {
	options flags.Options
	flags   *pflag.FlagSet
}

// BindFlags adds the flags of nodelife run to a flag set, each with the prefix "e2e.".
// Call it with flag.CommandLine before the flags are parsed, as in the value of a package-level variable.
func (s Suite) BindFlags(set *flag.FlagSet) *GoTest {
	g := &GoTest{options: flags.Options{Suite: s.internal(), UnderGoTest: true}, flags: pflag.NewFlagSet("e2e", pflag.ContinueOnError)}
	g.options.BindCluster(g.flags)
	g.options.BindRun(g.flags)
	g.flags.VisitAll(func(f *pflag.Flag) {
		setValue := func(value string) error { return g.flags.Set(f.Name, value) }
		if f.Value.Type() == "bool" {
			set.BoolFunc("e2e."+f.Name, f.Usage, setValue)
		} else {
			set.Func("e2e."+f.Name, f.Usage, setValue)
		}
	})
	return g
}

// Run runs the scenarios that Ginkgo's filters select, and fails t unless the verdict is "passed".
// It needs -e2e.kubeconfig. No variable counts for that, so that go test ./... never touches anyone's cluster.
// Without the flag a plain go test skips the suite, and a command that asks for the suite fails.
func (g *GoTest) Run(t *testing.T) {
	t.Helper()
	if err := g.options.Suite.Validate(); err != nil {
		t.Fatal(err)
	}
	if g.options.Kubeconfig == "" {
		if g.askedFor(t) {
			t.Fatal(`nothing was tested: name the cluster, as in ginkgo --focus=ID ./e2e -- -e2e.kubeconfig="$KUBECONFIG"`)
		}
		t.Skip("pass -e2e.kubeconfig to run the suite against a cluster")
	}
	if err := flags.ApplyEnvironment(g.flags); err != nil {
		t.Fatal(err)
	}
	config, _ := ginkgo.GinkgoConfiguration()
	if config.ParallelTotal > 1 || g.options.Parallel > 1 {
		t.Fatal("Ginkgo picks the specs one by one, so they cannot run in parallel: drop -p, or use nodelife run --parallel")
	}
	matches, err := catalogue.ParseLabelFilter(config.LabelFilter, g.options.Suite.Scenarios)
	if err != nil {
		t.Fatal(err)
	}
	runner, err := run.New(t.Context(), run.Request{Options: g.options, Limit: g.timeLimit(t), Out: os.Stdout})
	if err != nil {
		t.Fatal(err)
	}
	var selected []catalogue.Selected
	for _, each := range g.options.Suite.Scenarios {
		if focused := len(config.FocusStrings) > 0; focused || !each.OnRequest || catalogue.Selects(matches, each) {
			selected = append(selected, catalogue.Selected{Scenario: each, Required: focused})
		}
	}
	// Ginkgo calls a run green in which everything was skipped.
	if finished := runner.RunSpecs(t, selected); finished.ExitCode() != result.ExitPassed {
		t.Fatalf("the verdict is %s", finished.Verdict)
	}
}

// askedFor reports whether the command line is meant for the suite, so that a skip would be taken for its pass.
// The ginkgo command always passes flags of its own.
func (g *GoTest) askedFor(t *testing.T) bool {
	asked := g.flags.NFlag() > 0
	flag.Visit(func(f *flag.Flag) {
		namesTest := f.Name == "test.run" && strings.Contains(f.Value.String(), t.Name())
		asked = asked || namesTest || strings.HasPrefix(f.Name, "ginkgo.")
	})
	return asked
}

// timeLimit ends the run in time for its cleanup, since at its deadline go test panics without any.
func (g *GoTest) timeLimit(t *testing.T) time.Duration {
	deadline, limited := t.Deadline()
	if !limited {
		return 0
	}
	// The platform is not known yet, so this is the timeout for virtual machines.
	reserve := cmp.Or(g.options.Timeouts[stage.Removed], check.DefinitionOf(stage.Removed).Timeout)
	limit := time.Until(deadline) - reserve
	if limit < reserve {
		t.Fatalf("go test would stop in %s, and cleanup alone may take %s: pass -timeout=0",
			time.Until(deadline).Round(time.Second), reserve)
	}
	return limit
}

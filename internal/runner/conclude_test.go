package runner

import (
	"context"
	"errors"
	"testing"

	"github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/internal/result"
	"github.com/nodelife/nodelife/internal/spec"
	"github.com/nodelife/nodelife/internal/wait"
)

func TestOnlyTheProductIsBlamed(t *testing.T) {
	executed := func(run func(*spec.Env)) error {
		scenario := spec.Scenario{Run: func(_ context.Context, env *spec.Env) { run(env) }}
		return spec.NewEnv(nil, nil, scenario, spec.Ask{}, 0, &recorder{}).Execute(t.Context())
	}
	for name, c := range map[string]struct {
		err  error
		want result.Outcome
	}{
		"a stuck node":           {&wait.Failure{}, result.Failed},
		"a failed assertion":     {executed(func(*spec.Env) { gomega.Expect(1).To(gomega.Equal(2)) }), result.Failed},
		"a triggered pass":       {executed(func(env *spec.Env) { env.Triggered("proof") }), result.Passed},
		"a pass with no trigger": {executed(func(*spec.Env) {}), result.Inconclusive},
		"a panic":                {executed(func(*spec.Env) { panic("oops") }), result.Inconclusive},
		"a full account":         {&wait.Failure{Inconclusive: true}, result.Inconclusive},
		"a node stuck in setup":  {&spec.Setup{Err: &wait.Failure{}}, result.Inconclusive},
		"an API error":           {errors.New("forbidden"), result.Inconclusive},
		"a missing setting":      {&platform.SettingError{Missing: true}, result.Inconclusive},
		"what does not apply":    {&platform.NotApplicableError{}, result.Skipped},
	} {
		if got := outcomeOf(c.err); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOneFailureDecidesAllRepeats(t *testing.T) {
	var record result.Scenario
	var decided *result.Scenario
	for _, once := range []result.Scenario{
		{Result: result.Passed, Runs: 1}, {Result: result.Failed, Node: "first", Runs: 1}, {Result: result.Failed, Node: "second", Runs: 1}, {Result: result.Passed, Runs: 1},
	} {
		decided = worse(decided, once)
		record = tally(record, decided, once)
	}
	if record.Result != result.Failed || record.Node != "first" || record.Runs != 4 || record.Passes != 2 {
		t.Errorf("got %+v", record)
	}
}

func TestFlagsBeatVariables(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Setenv("NODELIFE_TIMEOUT", "boot=1m,ready=1m")
	t.Setenv("NODELIFE_REPEAT", "7")
	t.Setenv("NODELIFE_ALLOW_DISRUPTION", "true")
	t.Setenv("NODELIFE_SETTLE", "")
	var options Options
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.BindRun(flags)
	g.Expect(flags.Parse([]string{"--timeout=ready=2m", "--repeat=3"})).To(gomega.Succeed())
	g.Expect(ApplyEnvironment(flags)).To(gomega.Succeed())
	g.Expect(options.Timeouts.String()).To(gomega.Equal("boot=1m0s,ready=2m0s"))
	g.Expect([]any{options.Repeat, options.AllowDisruption, options.Settle}).To(gomega.Equal([]any{3, true, wait.DefaultSettle}))

	t.Setenv("NODELIFE_KEEP_ON_FAILURE", "perhaps")
	g.Expect(ApplyEnvironment(flags)).To(gomega.MatchError(gomega.ContainSubstring("NODELIFE_KEEP_ON_FAILURE")))
}

package suite_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// lanesProgram is the value of asProgram that gives this binary the scenarios below.
const lanesProgram = "lanes"

// rightUses end in each way that a scenario has which may run beside others.
var rightUses = []scenarioCase{
	{id: "passes", want: result.Passed, steps: func(_ context.Context, env *scenario.Env) {
		env.By("a step")
		env.Defer(func() { env.Observe("second") })
		env.Defer(func() { env.Observe("first") })
	}},
	{id: "fails", want: result.Failed, says: "at lanes_test.go:", steps: func(_ context.Context, env *scenario.Env) {
		env.Defer(func() { env.Observe("cleaned up") })
		env.Fail("it is %s", "wrong")
	}},
	{id: "polls", want: result.Failed, says: "at lanes_test.go:", steps: func(context.Context, *scenario.Env) {
		Eventually(func() int { return 1 }, "1ms").Should(Equal(2))
	}},
	{id: "skips", want: result.Skipped, says: "no GPU", steps: func(_ context.Context, env *scenario.Env) { env.Skip("no %s", "GPU") }},
	{id: "cleanup-fails", want: result.Failed, says: "too late", steps: func(_ context.Context, env *scenario.Env) {
		env.Defer(func() { env.Fail("too late") })
	}},
	{id: "premise-panics", want: result.Inconclusive, says: "panicked", steps: func(_ context.Context, env *scenario.Env) {
		env.By("a step")
		env.Defer(func() { env.Observe("cleaned up") })
		env.Assume(scenario.Premise{
			Act: "somebody did it", Stages: []stage.Stage{stage.Workload},
			Evidence: func(context.Context, state.Host) (string, error) { panic("oops") },
		})
		env.Fail("it is wrong")
	}},
	{id: "api-error", want: result.Inconclusive, says: "not found", steps: func(ctx context.Context, env *scenario.Env) {
		Expect(missingPod(ctx, env)).To(HaveField("Name", "missing"))
	}},
	{id: "panics", want: result.Inconclusive, says: "panicked", steps: func(context.Context, *scenario.Env) { panic("oops") }},
}

// misuses call Ginkgo all the same. Each says what the run's message must name.
var misuses = []scenarioCase{
	{id: "ginkgo-fail", want: result.Failed, says: `Fail("it is wrong"); use env.Fail`, steps: func(context.Context, *scenario.Env) {
		Fail("it is wrong")
	}},
	{id: "ginkgo-skip", want: result.Skipped, says: `Skip("no GPU"); use env.Skip`, steps: func(context.Context, *scenario.Env) {
		Skip("no GPU")
	}},
	{id: "ginkgo-by", want: result.Inconclusive, says: "By; use env.By", steps: func(context.Context, *scenario.Env) { By("a step") }},
	{id: "ginkgo-cleanup", want: result.Inconclusive, says: "DeferCleanup; use env.Defer", steps: func(context.Context, *scenario.Env) {
		DeferCleanup(func() {})
	}},
	{id: "ginkgo-recover", want: result.Inconclusive, says: "scenario's own goroutine", steps: func(context.Context, *scenario.Env) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			defer GinkgoRecover()
			Expect(1).To(Equal(2))
		}()
		<-done
	}},
}

var wrongValue = scenarioCase{id: "wrong-value", steps: func(ctx context.Context, env *scenario.Env) {
	worker := env.TakeWorker(ctx)
	env.By("reading the mode of " + worker.Name())
	Expect("old").To(Equal("new"))
}}

// laneScenarios has each case twice: as one that may run beside others, and as one that has a spec of its own.
func laneScenarios() (all []scenario.Scenario) {
	for _, cases := range [][]scenarioCase{rightUses, misuses, {wrongValue}} {
		for _, c := range cases {
			s := c.scenario()
			s.Impact = scenario.DisruptsNode
			s.Workers, s.Alone = scenario.Workers{From: scenario.DisposableMachine, AtOnce: 1}, scenario.Nothing
			if c.id == wrongValue.id {
				s.Workers = scenario.SharesOne(scenario.DisposableMachine)
			}
			all = append(all, s)
			s.ID, s.Alone = s.ID+"-alone", scenario.WholeCluster
			all = append(all, s)
		}
	}
	return all
}

func runLanes(t *testing.T, args ...string) outcome {
	t.Helper()
	run := newCommand(t, live.Start(t, live.Options{}), append([]string{"run"}, args...)...)
	run.program = lanesProgram
	return run.run()
}

func TestAScenarioEndsAlikeInEveryKindOfRun(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]struct {
		suffix   string
		parallel int
	}{"in its own spec": {"-alone", 1}, "serially": {"", 1}, "in a lane": {"", 2}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			args := []string{fmt.Sprint("--parallel=", kind.parallel)}
			for _, c := range rightUses {
				args = append(args, c.id+kind.suffix)
			}
			run := runLanes(t, args...)
			for _, c := range rightUses {
				ended := run.scenario(c.id + kind.suffix)
				g.Expect(ended).To(And(HaveField("Result", c.want), HaveField("Message", ContainSubstring(c.says))))
			}
			passes := run.scenario("passes" + kind.suffix)
			g.Expect(passes.Steps).To(ContainElement(HaveField("Text", "a step")))
			g.Expect(passes.Observations[:2]).To(Equal([]string{"first", "second"}))
			for _, id := range []string{"fails", "premise-panics"} {
				g.Expect(run.scenario(id+kind.suffix).Observations).To(ContainElement("cleaned up"), id)
			}
			g.Expect(run.Message).To(BeEmpty(), "none of this is a misuse")
			if kind.parallel > 1 {
				g.Expect(run.output).To(ContainSubstring("%d scenarios run side by side", len(rightUses)))
			}
		})
	}
}

func TestACallOfGinkgoIsNamedInSerialAndParallelRuns(t *testing.T) {
	t.Parallel()
	for _, c := range misuses {
		for _, parallel := range []string{"--parallel=1", "--parallel=2"} {
			t.Run(c.id+parallel, func(t *testing.T) {
				t.Parallel()
				g := NewWithT(t)
				run := runLanes(t, parallel, c.id, "passes")
				g.Expect(run.scenario(c.id).Result).To(Equal(c.want))
				g.Expect(run.scenario("passes").Result == result.Passed).To(Equal(parallel == "--parallel=1"), "lanes share a spec")
				g.Expect(strings.Contains(run.output, "run side by side")).To(Equal(parallel != "--parallel=1"))
				g.Expect(run.Message).To(ContainSubstring(c.says))
				g.Expect(run.output).To(ContainSubstring("lanes_test.go:"))
				if c.want == result.Failed {
					g.Expect(run.exit).To(Equal(result.ExitRegression))
				} else {
					g.Expect(run.exit).To(Equal(result.ExitInconclusive))
				}
			})
		}
	}
}

func TestAFailedExpectNamesItsWorkerAndHowToRunItAgain(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	run := runLanes(t, wrongValue.id, "--fresh-workers", "--max-extra-workers=1", "--bug=OCPBUGS-1", "--junit-suite=other")
	failed := run.scenario(wrongValue.id)
	g.Expect(failed).To(And(HaveField("Result", result.Failed), HaveField("Stage", stage.Workload), HaveField("Node", addedWorker)))
	g.Expect(failed.Code).To(Equal("assertion-failed"))
	g.Expect(failed.Cause).To(Equal(`assertion failed at workload: in the step "reading the mode of NODE"`))
	g.Expect(failed.Message).To(HavePrefix("%s\n\n  %s, at lanes_test.go:", failed.Cause, failed.Node))
	// The consent, the settling time and the timeouts have come from variables.
	g.Expect(failed.Message).To(MatchRegexp(`rerun +suite\.test run wrong-value --bug OCPBUGS-1 --allow-disruption --fresh-workers ` +
		`--max-extra-workers 1 --settle 0s --timeout '?instance=40s,\S+$`))
}

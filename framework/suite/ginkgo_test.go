package suite_test

import (
	"context"
	"errors"
	"net/url"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func missingPod(ctx context.Context, env *scenario.Env) (*corev1.Pod, error) {
	return env.Kube().CoreV1().Pods("shop").Get(ctx, "missing", metav1.GetOptions{})
}

func ginkgoCases() []scenarioCase {
	const brief = 30 * time.Millisecond
	var repeats int
	return []scenarioCase{
		{id: "passes", want: result.Passed, steps: func(_ context.Context, env *scenario.Env) {
			By("a step")
			DeferCleanup(func() { env.Observe("cleaned up") })
			Expect(1).To(Equal(1))
			Expect(InterceptGomegaFailure(func() { Expect(1).To(Equal(2)) })).To(HaveOccurred())
		}},
		{id: "wrong-value", want: result.Failed, says: "at ginkgo_test.go:", steps: func(_ context.Context, env *scenario.Env) {
			DeferCleanup(func() { env.Observe("cleaned up") })
			Expect(1).To(Equal(2))
		}},
		{id: "own-error", want: result.Failed, says: "no label", steps: func(context.Context, *scenario.Env) {
			Expect(errors.New("no label")).To(Succeed())
		}},
		{id: "fail", want: result.Failed, says: "it is wrong", steps: func(context.Context, *scenario.Env) { Fail("it is wrong") }},
		{id: "skip", want: result.Skipped, says: "no GPU", steps: func(context.Context, *scenario.Env) { Skip("no GPU") }},
		{id: "panic", want: result.Inconclusive, says: "panicked", steps: func(context.Context, *scenario.Env) { panic("oops") }},
		{id: "setup", want: result.Inconclusive, says: "could not prepare: no", steps: func(_ context.Context, env *scenario.Env) {
			env.Must("prepare", errors.New("no"))
		}},
		{id: "no-trigger", want: result.Inconclusive, says: "without proof", declare: func(s *scenario.Scenario) {
			s.Run = func(context.Context, *scenario.Env) {}
		}},
		{id: "cleanup-fails", want: result.Failed, says: "too late", steps: func(context.Context, *scenario.Env) {
			DeferCleanup(func() { Fail("too late") })
		}},
		{id: "api-error", want: result.Inconclusive, says: "not found", steps: func(ctx context.Context, env *scenario.Env) {
			_, err := missingPod(ctx, env)
			Expect(env.Await(ctx, state.Named(statetest.NodeName(1)), check.Of(stage.Ready)...)).To(Succeed())
			Expect(err).To(Succeed())
		}},
		{id: "api-error-beside-a-value", want: result.Inconclusive, says: "not found", steps: func(ctx context.Context, env *scenario.Env) {
			Expect(missingPod(ctx, env)).To(HaveField("Name", "missing"))
		}},
		{id: "api-error-polled", want: result.Inconclusive, says: "not found", steps: func(ctx context.Context, env *scenario.Env) {
			Eventually(ctx, missingPod).WithArguments(env).Within(brief).Should(HaveField("Name", "missing"))
		}},
		{id: "wrong-value-at-the-deadline", want: result.Failed, says: "to equal", steps: func(ctx context.Context, env *scenario.Env) {
			Eventually(ctx, func(ctx context.Context) (*corev1.Node, error) {
				time.Sleep(2 * brief)
				return env.Kube().CoreV1().Nodes().Get(ctx, statetest.NodeName(1), metav1.GetOptions{})
			}).Within(brief).Should(HaveField("Name", "another"))
		}},
		{id: "poll-unanswered", want: result.Inconclusive, says: "deadline exceeded", steps: func(ctx context.Context, _ *scenario.Env) {
			Eventually(ctx, func(ctx context.Context) error {
				<-ctx.Done()
				return &url.Error{Op: "Get", URL: "/api", Err: ctx.Err()}
			}).Within(brief).Should(Succeed())
		}},
		{id: "api-error-within-a-poll", want: result.Inconclusive, says: "not found", steps: func(ctx context.Context, env *scenario.Env) {
			Consistently(func(g Gomega) { g.Expect(missingPod(ctx, env)).NotTo(BeNil()) }, brief).Should(Succeed())
		}},
		{id: "wrong-value-after-an-api-error", want: result.Failed, says: "to equal", steps: func(ctx context.Context, env *scenario.Env) {
			Eventually(func(g Gomega) {
				_, err := missingPod(ctx, env)
				g.Expect(err).To(HaveOccurred())
				g.Expect(1).To(Equal(2))
			}, brief).Should(Succeed())
		}},
		{id: "fails-once", want: result.Failed, says: "the first time", steps: func(context.Context, *scenario.Env) {
			repeats++
			Expect(repeats).To(BeNumerically(">", 1), "the first time")
		}},
	}
}

func TestGinkgoAndGomegaWorkAsUsual(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	results := runCases(t, newCluster(t), ginkgoCases(), "--repeat=2")
	g.Expect(results["passes"].Steps).To(ConsistOf(HaveField("Text", "a step")))
	g.Expect(results["passes"].Passes).To(Equal(2))
	g.Expect(results["wrong-value"].Stage).To(Equal(stage.Workload))
	g.Expect(results["fails-once"]).To(And(HaveField("Runs", 2), HaveField("Passes", 1)))
	g.Expect(results["api-error"].Runs).To(Equal(1))
	for _, id := range []string{"passes", "wrong-value"} {
		g.Expect(results[id].Observations).To(ConsistOf("cleaned up"), id)
	}
}

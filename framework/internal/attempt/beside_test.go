package attempt

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/result"
)

func TestScenariosBesideEachOtherEndApart(t *testing.T) {
	AssertBeside()
	t.Cleanup(func() { gomega.Default = plainGomega })
	var all sync.WaitGroup
	for name, test := range map[string]struct {
		steps func(*Attempt)
		want  result.Outcome
		says  string
	}{
		"a pass":        {func(a *Attempt) { a.triggered.Store(true) }, result.Passed, ""},
		"no trigger":    {func(*Attempt) {}, result.Inconclusive, "without proof"},
		"an assertion":  {func(*Attempt) { gomega.Expect(1).To(gomega.Equal(2)) }, result.Failed, "beside_test.go:"},
		"a poll":        {func(*Attempt) { gomega.Eventually(func() int { return 1 }, "1ms").Should(gomega.Equal(2)) }, result.Failed, "beside_test.go:"},
		"a stuck stage": {func(*Attempt) { gomega.Expect(error(&wait.Failure{Cause: "stuck"})).To(gomega.Succeed()) }, result.Failed, ""},
		"an API error":  {func(*Attempt) { gomega.Expect(Claim(errors.New("refused"))).To(gomega.Succeed()) }, result.Inconclusive, "refused"},
		"failed setup":  {func(a *Attempt) { a.Must("clone", errors.New("refused")) }, result.Inconclusive, "could not clone"},
		"a panic":       {func(*Attempt) { panic("oops") }, result.Inconclusive, "bug in the suite"},
	} {
		all.Go(func() {
			a := New(t.Context(), nil, nil, nil, Request{Beside: true})
			err := a.ExecuteBeside(func(context.Context) { test.steps(a) })
			if got := OutcomeOf(err); got != test.want {
				t.Errorf("%s is %s: %v", name, got, err)
			} else if test.says != "" {
				gomega.NewWithT(t).Expect(err).To(gomega.MatchError(gomega.ContainSubstring(test.says)), name)
			}
		})
	}
	all.Wait()
}

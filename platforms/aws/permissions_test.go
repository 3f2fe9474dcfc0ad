package aws

import (
	"net/http"
	"slices"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

var sample = platform.Ref{ProviderID: "aws:///us-west-2a/i-1"}

// account has one instance, and keeps the actions that were asked of it in earnest.
type account struct {
	denied        []string
	ignoresDryRun bool

	mu      sync.Mutex
	state   string
	earnest []string
}

func (e *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch action := "ec2:" + r.FormValue("Action"); {
	case slices.Contains(e.denied, action):
		refuse(http.StatusForbidden, "UnauthorizedOperation")(w, r)
	case r.FormValue("DryRun") == "true" && !e.ignoresDryRun:
		refuse(http.StatusPreconditionFailed, "DryRunOperation")(w, r)
	default:
		e.earnest = append(e.earnest, action)
		stateAfter := map[string]string{
			"ec2:StopInstances":      "stopped",
			"ec2:StartInstances":     "running",
			"ec2:TerminateInstances": "terminated",
		}
		if next, changes := stateAfter[action]; changes {
			e.state = next
		}
		in(e.state)(w, r)
	}
}

func (e *account) adapter(t *testing.T) *adapter {
	e.state = "running"
	server, ca := clustertest.Serve(t, e)
	return newAdapter(t, server.URL, keys, clustertest.Trusting(ca))
}

func actionsOf(use platform.Use) (actions []string) {
	for _, call := range dryRuns[use] {
		actions = append(actions, call.action)
	}
	return actions
}

func TestThePolicyIsWhatIsCheckedAndCalled(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	var all []string
	for use, act := range map[platform.Use]func(*adapter){
		platform.Reading: func(a *adapter) {
			g.Expect(a.CheckAccess(ctx)).To(Succeed())
			g.Expect(a.Instance(ctx, sample)).Error().To(Succeed())
			g.Expect(a.Marked(ctx, prefix)).Error().To(Succeed())
		},
		platform.ReadingConsoles: func(a *adapter) { g.Expect(a.Console(ctx, sample)).Error().To(Succeed()) },
		platform.SwitchingPower: func(a *adapter) {
			g.Expect(a.Stop(ctx, sample)).To(Succeed())
			g.Expect(a.Start(ctx, sample)).To(Succeed())
		},
		platform.Terminating: func(a *adapter) {
			g.Expect(a.Terminate(ctx, prefix, platform.Resource{Kind: "instance", ID: "i-1"})).To(Succeed())
		},
	} {
		e := &account{}
		act(e.adapter(t))
		g.Expect(clustertest.Set(e.earnest)).To(Equal(clustertest.Set(actionsOf(use), actionsOf(platform.Reading))), "for %s", use)
		all = append(all, e.earnest...)
	}
	g.Expect(clustertest.Documented(t, "aws", `ec2:\w+`)).To(Equal(clustertest.Set(all)))
}

func TestEachMissingActionIsNamedWithoutAChange(t *testing.T) {
	g := NewWithT(t)
	for use := range dryRuns {
		for _, denied := range append([][]string{nil}, slices.Collect(slices.Chunk(actionsOf(use), 1))...) {
			e := &account{denied: denied}
			g.Expect(e.adapter(t).MissingPermissions(t.Context(), use, sample)).To(Equal(denied))
			g.Expect(e.earnest).NotTo(ContainElement(Not(Equal(describing.action))))
		}
	}
}

func TestAnEndpointThatIgnoresDryRunsIsSentNoTermination(t *testing.T) {
	g, e := NewWithT(t), &account{ignoresDryRun: true}
	g.Expect(e.adapter(t).MissingPermissions(t.Context(), platform.Terminating, sample)).
		Error().To(MatchError(ContainSubstring("ignores DryRun")))
	g.Expect(e.earnest).To(Equal([]string{describing.action}))
}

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

func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch action := "ec2:" + r.FormValue("Action"); {
	case slices.Contains(a.denied, action):
		refuse(http.StatusForbidden, "UnauthorizedOperation")(w, r)
	case r.FormValue("DryRun") == "true" && !a.ignoresDryRun:
		refuse(http.StatusPreconditionFailed, "DryRunOperation")(w, r)
	default:
		a.earnest = append(a.earnest, action)
		stateAfter := map[string]string{
			"ec2:StopInstances":      "stopped",
			"ec2:StartInstances":     "running",
			"ec2:TerminateInstances": "terminated",
		}
		if next, changes := stateAfter[action]; changes {
			a.state = next
		}
		in(a.state)(w, r)
	}
}

func (a *account) adapter(t *testing.T) *adapter {
	a.state = "running"
	server, ca := clustertest.Serve(t, a)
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
		acct := &account{}
		act(acct.adapter(t))
		g.Expect(clustertest.Set(acct.earnest)).To(Equal(clustertest.Set(actionsOf(use), actionsOf(platform.Reading))), "for %s", use)
		all = append(all, acct.earnest...)
	}
	g.Expect(clustertest.Documented(t, "aws", `ec2:\w+`)).To(Equal(clustertest.Set(all)))
}

func TestEachMissingActionIsNamedWithoutAChange(t *testing.T) {
	g := NewWithT(t)
	for use := range dryRuns {
		for _, denied := range append([][]string{nil}, slices.Collect(slices.Chunk(actionsOf(use), 1))...) {
			acct := &account{denied: denied}
			g.Expect(acct.adapter(t).MissingPermissions(t.Context(), use, sample)).To(Equal(denied))
			g.Expect(acct.earnest).NotTo(ContainElement(Not(Equal(describing.action))))
		}
	}
}

func TestAnEndpointThatIgnoresDryRunsIsSentNoTermination(t *testing.T) {
	g, acct := NewWithT(t), &account{ignoresDryRun: true}
	g.Expect(acct.adapter(t).MissingPermissions(t.Context(), platform.Terminating, sample)).
		Error().To(MatchError(ContainSubstring("ignores DryRun")))
	g.Expect(acct.earnest).To(Equal([]string{describing.action}))
}

package flags

import (
	"testing"

	"github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/internal/observe/wait"
)

func TestFlagsBeatVariables(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Setenv("NODELIFE_TIMEOUT", "boot=1m,ready=1m")
	t.Setenv("NODELIFE_REPEAT", "7")
	t.Setenv("NODELIFE_ALLOW_DISRUPTION", "true")
	t.Setenv("NODELIFE_SETTLE", "")
	var options Options
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.BindRun(set)
	g.Expect(set.Parse([]string{"--timeout=ready=2m", "--repeat=3"})).To(gomega.Succeed())
	g.Expect(ApplyEnvironment(set)).To(gomega.Succeed())
	g.Expect(set.Lookup("timeout").Value.String()).To(gomega.Equal("boot=1m0s,ready=2m0s"))
	g.Expect([]any{options.Repeat, options.AllowDisruption, options.Settle}).To(gomega.Equal([]any{3, true, wait.DefaultSettle}))

	t.Setenv("NODELIFE_KEEP_ON_FAILURE", "perhaps")
	g.Expect(ApplyEnvironment(set)).To(gomega.MatchError(gomega.ContainSubstring("NODELIFE_KEEP_ON_FAILURE")))
}

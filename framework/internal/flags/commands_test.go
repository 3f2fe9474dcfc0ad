package flags

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/pflag"

	"github.com/nodelife/nodelife/framework/scenario"
)

func TestRerunRepeatsTheBinaryAndWhatShapedTheRun(t *testing.T) {
	g := NewWithT(t)
	var options Options
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	options.BindCluster(set)
	options.BindRun(set)
	g.Expect(set.Parse([]string{
		"--allow-disruption", "--machineset=arm", "--repeat=1", "--artifact-dir=first", "--kubeconfig=my cluster",
	})).To(Succeed())
	disruptive := scenario.Scenario{ID: "a", Impact: scenario.AddsNode}
	defer func(args []string) { os.Args = args }(os.Args)

	os.Args = []string{"./outside"}
	g.Expect(options.Rerun(disruptive, "")).To(Equal("./outside run a --allow-disruption --machineset arm --kubeconfig 'my cluster'"))
	os.Args = []string{"/usr/bin/nodelife"}
	g.Expect(options.Rerun(scenario.Scenario{ID: "b", Impact: scenario.Harmless}, "7")).
		To(Equal("nodelife run b --bug 7 --machineset arm --kubeconfig 'my cluster'"))
	os.Args = []string{"/usr/bin/oc-nodelife"}
	g.Expect(options.Rerun(disruptive, "")).To(HavePrefix("oc nodelife run a --allow-disruption"))
	g.Expect(options.Command("cleanup")).To(Equal("oc nodelife cleanup --kubeconfig 'my cluster'"))
	options.UnderGoTest = true
	g.Expect(options.Rerun(disruptive, "")).To(HavePrefix(
		"go test -timeout=0 '-ginkgo.focus=nodelife a:' -e2e.allow-disruption -e2e.machineset=arm '-e2e.kubeconfig=my cluster'"))
}

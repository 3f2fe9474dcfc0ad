package suite_test

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/suite"
)

const asGoTest = "SUITE_TEST_AS_GO_TEST"

var underGoTest = suite.Suite{}.BindFlags(flag.CommandLine)

func TestWithoutAKubeconfigOnlyAPlainGoTestSkips(t *testing.T) {
	if os.Getenv(asGoTest) != "" {
		underGoTest.Run(t)
		return
	}
	self, err := os.Executable()
	NewWithT(t).Expect(err).To(Succeed())
	const skips, fails = "--- SKIP", "nothing was tested"
	for argument, want := range map[string]string{
		"-test.count=1":             skips,
		"-test.run=" + t.Name():     fails,
		"-ginkgo.focus=node-reboot": fails,
		"-ginkgo.label-filter=core": fails,
		"-ginkgo.seed=1":            fails,
		"-e2e.allow-disruption":     fails,
		"-e2e.kubeconfig=":          fails,
	} {
		cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.run=WithoutAKubeconfig", argument)
		cmd.Env = []string{asGoTest + "=true", "KUBECONFIG=absent", "NODELIFE_KUBECONFIG=absent"}
		output, err := cmd.CombinedOutput()
		NewWithT(t).Expect(string(output)).To(ContainSubstring(want), argument)
		NewWithT(t).Expect(err == nil).To(Equal(want == skips), "%s: %v", argument, err)
	}
}

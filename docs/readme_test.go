package docs_test

import (
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/suite"
)

func TestTheREADMEShowsWhatItsFirstCommandPrints(t *testing.T) {
	g := NewWithT(t)
	t.Chdir("..")
	shown := regexp.MustCompile("(?s)```console\n\\$ \\./nodelife ([^\n]*)\n(.*?)```").FindStringSubmatch(page(t, "README.md"))
	g.Expect(shown).NotTo(BeNil())
	args, want := shown[1], shown[2]

	// The example must not go stale. The virtual clock starts in 2000, before the dump was taken, and then moves to 2100.
	synctest.Test(t, func(t *testing.T) {
		for range 2 {
			var output strings.Builder
			exit := suite.Suite{}.Main(t.Context(), strings.Fields(args), nil, &output, &output)
			if exit != result.ExitRegression || output.String() != want {
				t.Errorf("in %d the command exits %d, and README.md should show:\n%s", time.Now().Year(), exit, &output)
			}
			time.Sleep(100 * 365 * 24 * time.Hour)
		}
	})
	g.Expect(page(t, ".github/workflows/readme.yaml")).To(ContainSubstring("./nodelife " + args))
}

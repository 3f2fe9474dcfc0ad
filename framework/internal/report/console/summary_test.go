package console

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

func TestAReplaysSummarySaysWhatChangedAndWhatWasNotChecked(t *testing.T) {
	passed := result.Scenario{ID: "a", Result: result.Passed, Runs: 1, Unchecked: []string{"dns: whether UDP passes: no pods"}}
	recorded := &result.Run{Scenarios: []result.Scenario{passed, {ID: "b", Result: result.Failed}}}
	judged := &result.Run{
		Verdict:   result.Inconclusive,
		Scenarios: []result.Scenario{passed, {ID: "b", Result: result.Inconclusive, Runs: 1, Message: "the recording ends\n\nmore"}},
		Unchecked: passed.Unchecked,
	}
	var out strings.Builder
	New(&out, text.Redactor{}, func(err error) { t.Error(err) }).Summarise(Summary{Run: judged, Recorded: recorded})
	NewWithT(t).Expect(out.String()).To(Equal(`
passed        a                         apart from what was not checked
inconclusive  b                         (in the run: failed)  the recording ends
unchecked:
  dns: whether UDP passes: no pods

verdict: inconclusive; 1 passed, 1 inconclusive, 0 skipped
`))
}

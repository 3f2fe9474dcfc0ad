package suite_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
)

// Each block of Go in the guide follows a comment that names its file in the outside module, which the lab's tests build and run.
func TestTheGuideShowsTheCodeThatIsTested(t *testing.T) {
	g := NewWithT(t)
	guide, err := os.ReadFile("../../docs/extending.md")
	g.Expect(err).To(Succeed())
	blocks := regexp.MustCompile("(?s)<!-- (\\w+\\.go) -->\n```go\n(.*?)```").FindAllStringSubmatch(string(guide), -1)
	g.Expect(blocks).To(HaveLen(4))
	for _, block := range blocks {
		g.Expect(os.ReadFile(filepath.Join("../../e2e/testdata/outside", block[1]))).To(HaveSuffix(block[2]), block[1])
	}
}

// Package docs_test checks the manual against the code.
// These tests are not in e2e, whose compiled test binary must run outside a checkout.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/suite"
	"github.com/nodelife/nodelife/scenarios"
)

func page(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	NewWithT(t).Expect(err).To(Succeed())
	return string(text)
}

// matches returns the first group of each match.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestTheDocsListEveryFlagOfRun(t *testing.T) {
	var help strings.Builder
	g := NewWithT(t)
	g.Expect(suite.Suite{Scenarios: scenarios.All()}.Main(t.Context(), []string{"run", "--help"}, nil, &help, &help)).To(BeZero())
	documented := matches("(?m)^\\| `--([a-z-]+)", page(t, "running.md"))
	documented = append(documented, "help", "kubeconfig", "context") // The last two have a section of their own.
	flags := matches(`(?m)^ +(?:-\w, )?--([a-z-]+)`, help.String())
	g.Expect(documented).To(ContainElements(flags))
	g.Expect(flags).To(ContainElements(documented[:len(documented)-3]))
}

func TestTheDocsListEveryStageInOrder(t *testing.T) {
	_, table, _ := strings.Cut(page(t, "failures.md"), "\n## Stages")
	table, _, _ = strings.Cut(table, "\n## ")
	var stages []string
	for _, each := range stage.All() {
		stages = append(stages, string(each))
	}
	NewWithT(t).Expect(matches("(?m)^\\| `([a-z-]+)` \\|", table)).To(Equal(stages))
}

func TestTheDocsDescribeEveryScenario(t *testing.T) {
	var ids []string
	for _, s := range scenarios.All() {
		ids = append(ids, s.ID)
	}
	NewWithT(t).Expect(matches("(?m)^\\*\\*`([a-z-]+)`\\*\\*", page(t, "scenarios.md"))).To(ConsistOf(ids))
}

func TestEveryLinkOfTheDocsLeadsSomewhere(t *testing.T) {
	for _, pattern := range []string{"../*.md", "*.md", "*/*.md"} {
		paths, err := filepath.Glob(pattern)
		NewWithT(t).Expect(paths, err).NotTo(BeEmpty())
		for _, path := range paths {
			for _, link := range matches(`\]\(([^):]+)\)`, page(t, path)) {
				file, anchor, _ := strings.Cut(link, "#")
				target := path
				if file != "" {
					target = filepath.Join(filepath.Dir(path), file)
				}
				if _, err := os.Stat(target); err != nil || (anchor != "" && !hasHeading(page(t, target), anchor)) {
					t.Errorf("%s links to %s, which is not there", path, link)
				}
			}
		}
	}
}

// hasHeading makes anchors as GitHub does.
func hasHeading(text, anchor string) bool {
	for _, heading := range matches(`(?m)^#+ (.*)`, text) {
		if strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

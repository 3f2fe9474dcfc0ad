package clustertest

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Documented returns, sorted, what matches a pattern under the heading "Least permissions" of a platform's page.
func Documented(t *testing.T, platform, pattern string) []string {
	t.Helper()
	page, err := os.ReadFile("../../docs/platforms/" + platform + ".md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## Least permissions")
	section, _, _ = strings.Cut(section, "\n## ")
	return Set(regexp.MustCompile(pattern).FindAllString(section, -1))
}

// Set returns the words of some lists, sorted and each once.
func Set(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

package fault

import (
	"fmt"
	"strings"
)

// BugLinks returns public reports as Markdown links. A report is a Bugzilla number, OCPBUGS-n, or owner/repository#n on GitHub.
func BugLinks(bugs []string) string {
	var links []string
	for _, bug := range bugs {
		links = append(links, fmt.Sprintf("[%s](%s)", bug, bugURL(bug)))
	}
	return strings.Join(links, ", ")
}

func bugURL(bug string) string {
	if strings.HasPrefix(bug, "OCPBUGS-") {
		return "https://issues.redhat.com/browse/" + bug
	}
	if repository, number, ok := strings.Cut(bug, "#"); ok {
		return "https://github.com/" + repository + "/issues/" + number
	}
	return "https://bugzilla.redhat.com/show_bug.cgi?id=" + bug
}

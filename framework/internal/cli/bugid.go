package cli

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"
)

var (
	bugzilla = regexp.MustCompile(`(?i)^(?:bug|bz|rhbz)?[ #:-]*0*([1-9][0-9]*)$`)
	jira     = regexp.MustCompile(`(?i)^ocpbugs-0*([1-9][0-9]*)$`)
)

// parseBugID returns the ID, a Bugzilla number or OCPBUGS-n, of the bug that input names:
// a number, a Jira key in any case, or the address of either.
func parseBugID(input string) (string, error) {
	// Mail and chat programs wrap addresses in brackets, and sentences end in punctuation.
	bare := strings.Trim(strings.TrimSpace(input), `<>()[]"'.,;:`)
	candidates := []string{bare}
	if strings.Contains(bare, "/") {
		candidates = inAddress(bare)
	}
	for _, c := range candidates {
		if m := jira.FindStringSubmatch(c); m != nil {
			return "OCPBUGS-" + m[1], nil
		}
		if m := bugzilla.FindStringSubmatch(c); m != nil && !strings.HasPrefix(c, "-") {
			return m[1], nil
		}
	}
	return "", fmt.Errorf("%q is not a bug: "+
		"give a Bugzilla number such as 1702626, a key such as OCPBUGS-1234, or the address of either", input)
}

// inAddress returns the parts of a URL that may be a bug's ID. A bare number counts only on
// a Bugzilla, so that the address of a pull request is not mistaken for a bug.
func inAddress(address string) []string {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil
	}
	last := path.Base(u.Path)
	switch {
	case last == "show_bug.cgi":
		return []string{u.Query().Get("id")}
	case strings.HasPrefix(strings.ToLower(u.Host), "bugzilla."):
		return []string{strings.Trim(u.Path, "/")}
	}
	var keys []string
	for _, part := range []string{u.Query().Get("selectedIssue"), last} {
		if jira.MatchString(part) {
			keys = append(keys, part)
		}
	}
	return keys
}

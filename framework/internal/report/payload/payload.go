// Package payload tells which build of OpenShift a run tested, and which of two builds is the older.
package payload

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodelife/nodelife/framework/result"
)

// stamped is how the release controller names a payload: its stream, and when it was made.
var stamped = regexp.MustCompile(`^(.+?)-(\d{4}-\d\d-\d\d-\d{6})`)

// Payload is one build of OpenShift.
type Payload struct {
	Stream, Version string
	// Digest tells builds of one version apart. It is blank if the version has a Stamp, which already does.
	Stamp, Digest string
}

// Of returns the payload that a cluster ran.
func Of(c result.Cluster) Payload {
	if match := stamped.FindStringSubmatch(c.Version); match != nil {
		return Payload{Stream: match[1], Version: c.Version, Stamp: match[2]}
	}
	// CI gives one image another repository in each job.
	digest := c.Payload[strings.LastIndexAny(c.Payload, ":@/")+1:]
	return Payload{Stream: cmp.Or(Release(c.Version), c.Version), Version: c.Version, Digest: digest}
}

// Release returns the first two numbers of a version, such as 4.20, or "" if it has none.
func Release(full string) string {
	parsed, err := version.ParseGeneric(full)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor())
}

// Compare is negative if a is the older, and positive if b is. It is 0 if their versions do not tell, as within
// one release those of a nightly and of 4.20.3 do not: every nightly of that release is called 4.20.0.
func Compare(a, b Payload) int {
	switch {
	case Release(a.Version) != Release(b.Version):
		return compareVersions(Release(a.Version)+".0", Release(b.Version)+".0")
	case a.Stamp != "" && b.Stamp != "":
		return strings.Compare(a.Stamp, b.Stamp)
	case a.Stamp == "" && b.Stamp == "":
		return compareVersions(a.Version, b.Version)
	}
	return 0
}

// compareVersions puts 4.20.0-rc.2 before 4.20.0, and that before 4.20.9 and 4.20.10. It is 0 unless both are semantic versions.
func compareVersions(a, b string) int {
	parsed, err := version.ParseSemantic(a)
	if err != nil {
		return 0
	}
	order, err := parsed.Compare(b)
	if err != nil {
		return 0
	}
	return order
}

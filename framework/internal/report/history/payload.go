package history

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodelife/nodelife/framework/result"
)

// stamped is how the release controller names a payload: its stream, and when it was made.
var stamped = regexp.MustCompile(`^(.+?)-(\d{4}-\d\d-\d\d-\d{6})`)

// payload is one build of OpenShift.
type payload struct {
	stream, version string
	// digest tells builds of one version apart. It is blank if the version has a stamp, which already does.
	stamp, digest string
}

func payloadOf(c result.Cluster) payload {
	if match := stamped.FindStringSubmatch(c.Version); match != nil {
		return payload{stream: match[1], version: c.Version, stamp: match[2]}
	}
	// CI gives one image another repository in each job.
	p := payload{stream: c.Version, version: c.Version, digest: c.Payload[strings.LastIndexAny(c.Payload, ":@/")+1:]}
	if parsed, err := version.ParseGeneric(c.Version); err == nil {
		p.stream = fmt.Sprintf("%d.%d", parsed.Major(), parsed.Minor())
	}
	return p
}

// rank is a payload's place among all, and the name by which the report knows it.
type rank struct {
	place int
	name  string
}

// rankPayloads orders payloads by their own stamps and versions, so that a late run of an old payload keeps its place.
// Builds of one version are in the order of their first runs.
func rankPayloads(runs []*run) map[payload]rank {
	firstRun, builds := map[payload]time.Time{}, map[string]int{}
	for _, r := range runs {
		p := payloadOf(r.cluster)
		first, known := firstRun[p]
		if !known {
			builds[p.version]++
		}
		if !known || r.started.Before(first) {
			firstRun[p] = r.started
		}
	}
	ranks := map[payload]rank{}
	for place, p := range slices.SortedFunc(maps.Keys(firstRun), func(a, b payload) int {
		return cmp.Or(strings.Compare(a.stream, b.stream), strings.Compare(a.stamp, b.stamp), compareVersions(a.version, b.version),
			firstRun[a].Compare(firstRun[b]), strings.Compare(a.digest, b.digest))
	}) {
		const shortDigest = 12
		name := p.version
		if builds[p.version] > 1 && p.digest != "" {
			name += "@" + p.digest[:min(len(p.digest), shortDigest)]
		}
		ranks[p] = rank{place, name}
	}
	return ranks
}

// compareVersions puts 4.20.0-rc.2 before 4.20.0, and that before 4.20.9 and 4.20.10.
func compareVersions(a, b string) int {
	if parsed, err := version.ParseSemantic(a); err == nil {
		if order, err := parsed.Compare(b); err == nil {
			return order
		}
	}
	return strings.Compare(a, b)
}

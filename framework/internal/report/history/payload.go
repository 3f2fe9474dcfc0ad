package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/internal/report/payload"
)

// rank is a payload's place among all, and the name by which the report knows it.
type rank struct {
	place int
	name  string
}

// rankPayloads orders payloads by their own stamps and versions, so that a late run of an old payload keeps its place.
// Builds of one version are in the order of their first runs.
func rankPayloads(runs []*run) map[payload.Payload]rank {
	firstRun, builds := map[payload.Payload]time.Time{}, map[string]int{}
	for _, r := range runs {
		p := payload.Of(r.cluster)
		first, known := firstRun[p]
		if !known {
			builds[p.Version]++
		}
		if !known || r.started.Before(first) {
			firstRun[p] = r.started
		}
	}
	ranks := map[payload.Payload]rank{}
	for place, p := range slices.SortedFunc(maps.Keys(firstRun), func(a, b payload.Payload) int {
		return cmp.Or(strings.Compare(a.Stream, b.Stream), payload.Compare(a, b), strings.Compare(a.Version, b.Version),
			firstRun[a].Compare(firstRun[b]), strings.Compare(a.Digest, b.Digest))
	}) {
		const shortDigest = 12
		name := p.Version
		if builds[p.Version] > 1 && p.Digest != "" {
			name += "@" + p.Digest[:min(len(p.Digest), shortDigest)]
		}
		ranks[p] = rank{place, name}
	}
	return ranks
}

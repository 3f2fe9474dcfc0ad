package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// shard is share Index, counted from 1, of Count. The zero value is the whole.
type shard struct {
	Index, Count int
}

// parseShard reads I/N.
func parseShard(text string) (shard, error) {
	i, n, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(strings.TrimSpace(i))
	count, countErr := strconv.Atoi(strings.TrimSpace(n))
	switch {
	case indexErr != nil || countErr != nil || count < 1:
		return shard{}, fmt.Errorf("shard %q is not of the form I/N, such as 1/3", text)
	case index < 1 || index > count:
		return shard{}, fmt.Errorf("shard %q does not exist: they run from 1/%d to %d/%d", text, count, count, count)
	}
	return shard{Index: index, Count: count}, nil
}

// Pick returns this shard's names, sorted. The longest scenario goes first, each to the shard with
// the least work so far, so no two shards differ by more than one scenario's duration.
func (s shard) Pick(durations map[string]time.Duration) []string {
	names := slices.Sorted(maps.Keys(durations))
	if s.Count <= 1 {
		return names
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(durations[b], durations[a]) })

	var picked []string
	loads := make([]time.Duration, min(s.Count, len(names)))
	for _, name := range names {
		lightest := slices.Index(loads, slices.Min(loads))
		// Scenarios with no estimate still weigh something, so that they spread out too.
		loads[lightest] += max(durations[name], 1)
		if lightest == s.Index-1 {
			picked = append(picked, name)
		}
	}
	slices.Sort(picked)
	return picked
}

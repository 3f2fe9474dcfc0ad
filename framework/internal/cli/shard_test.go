package cli

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestParseShard(t *testing.T) {
	for text, want := range map[string]shard{"1/1": {1, 1}, "2/3": {2, 3}, " 3 / 3 ": {3, 3}} {
		if got, err := parseShard(text); got != want || err != nil {
			t.Errorf("Parse(%q) = %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "1", "0/2", "3/2", "1/0", "-1/2", "1/2/3", "a/b", "1.5/2"} {
		if got, err := parseShard(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, got)
		}
	}
}

func TestPick(t *testing.T) {
	durations := map[string]time.Duration{"a": 20, "b": 10, "c": 10, "d": 1}
	for s, want := range map[shard][]string{
		{}:               {"a", "b", "c", "d"},
		{1, 2}:           {"a", "d"},
		{2, 2}:           {"b", "c"},
		{5, 5}:           nil,
		{2, math.MaxInt}: {"b"},
	} {
		if got := s.Pick(durations); !slices.Equal(got, want) {
			t.Errorf("shard %v has %v, want %v", s, got, want)
		}
	}
}

func TestShardsPartitionStablyAndEvenly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		durations := map[string]time.Duration{}
		var longest time.Duration
		for i := range random.IntN(20) {
			// Few distinct values, zero among them, make ties common.
			d := time.Duration(random.IntN(5)) * time.Minute
			durations[fmt.Sprint("s", i)], longest = d, max(longest, d)
		}
		count := 1 + random.IntN(7)
		var all []string
		loads := make([]time.Duration, count)
		for i := range count {
			s := shard{i + 1, count}
			picked := s.Pick(durations)
			if again := s.Pick(maps.Clone(durations)); !slices.Equal(picked, again) {
				t.Fatalf("shard %v of %v was %v, then %v", s, durations, picked, again)
			}
			if len(picked) == 0 && len(durations) >= count {
				t.Fatalf("shard %v of %v is idle", s, durations)
			}
			for _, name := range picked {
				loads[i] += durations[name]
			}
			all = append(all, picked...)
		}
		slices.Sort(all)
		if !slices.Equal(all, slices.Sorted(maps.Keys(durations))) {
			t.Fatalf("%d shards of %v ran %v", count, durations, all)
		}
		if slices.Max(loads)-slices.Min(loads) > longest {
			t.Fatalf("%d shards of %v have the loads %v", count, durations, loads)
		}
	}
}

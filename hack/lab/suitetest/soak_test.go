package suitetest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

// soakRuns is each platform's part of 300 scenario runs.
const soakRuns = 50

// TestSoak repeats the healthy suite in shuffled order on jittery labs. Any failure is a false alarm.
func TestSoak(t *testing.T) {
	text := os.Getenv("NODELIFE_TEST_SOAK")
	if text == "" {
		t.Skip("make soak runs this")
	}
	seed, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		t.Fatalf("NODELIFE_TEST_SOAK is no seed: %v", err)
	}
	if os.Getenv(insideVariable) == "" {
		ctx, stop := context.WithCancel(context.Background())
		t.Cleanup(stop)
		for range runtime.NumCPU() {
			go hog(ctx)
		}
	}
	for i, share := range shares {
		t.Run(share.platform, func(t *testing.T) {
			seed := seed*10 + uint64(i) + 1
			onLab(t, fmt.Sprint(share.platform, " --jitter ", seed), func(l lab) { l.soak(rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

// hog keeps a core busy for half a minute in every five.
func hog(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(270 * time.Second):
		}
		for end := time.Now().Add(30 * time.Second); time.Now().Before(end); {
			continue
		}
	}
}

func (l lab) soak(chance *rand.Rand) {
	l.makeLivedIn()
	var ids []string
	plan := l.nodelife("plan", "-o=wide").wait().is(0)
	for _, match := range regexp.MustCompile(`(?m)^(\S+): runs`).FindAllStringSubmatch(plan.output, -1) {
		ids = append(ids, match[1])
	}
	if len(ids) == 0 {
		l.Fatal("no scenario applies")
	}
	before := l.snapshot()
	for runs := len(ids); runs < soakRuns+len(ids); runs += len(ids) {
		chance.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		l.Log(strings.Join(ids, " "))
		// Named, a scenario that is skipped fails the run.
		l.withinLimit(l.disrupt(ids...))
		l.unchanged(before)
		fmt.Printf("%s: %d scenario runs passed, and nothing is left\n", l.Name(), runs)
	}
}

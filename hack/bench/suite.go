package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

var slowBoots = []string{"--platform=aws", "--boot-delay=60s"}

const (
	lanes, extraWorkers = 8, 10
	// serialShards divides the serial run, which takes well over an hour.
	serialShards = 5
)

// suitePieces returns the parallel run of the whole default catalogue, and then the shards of the serial one.
func suitePieces() []suitePiece {
	pieces := []suitePiece{{"parallel", []string{fmt.Sprint("--parallel=", lanes), fmt.Sprint("--max-extra-workers=", extraWorkers)}}}
	for i := 1; i <= serialShards; i++ {
		flags := []string{"--fresh-workers", fmt.Sprintf("--shard=%d/%d", i, serialShards)}
		pieces = append(pieces, suitePiece{fmt.Sprintf("serial-%d-of-%d", i, serialShards), flags})
	}
	return pieces
}

// measureSuite makes a measure that runs at most that many of the pieces. It has figures once all of them are done.
func measureSuite(most int) func(context.Context) ([]figure, error) {
	return func(ctx context.Context) ([]figure, error) {
		store, err := openPieceStore()
		if err != nil {
			return nil, err
		}
		done, err := store.advance(ctx, suitePieces(), most, runWithSlowBoots)
		if err != nil || len(done) < len(suitePieces()) {
			return nil, err
		}
		for _, s := range done[0].Scenarios {
			say("%s\t%s\tfrom %.0f s for %.0f s", s.ID, s.Result, s.Started.Sub(done[0].Started).Seconds(), s.Seconds)
		}
		return compareSuites(done[0], done[1:])
	}
}

func runWithSlowBoots(ctx context.Context, p suitePiece) (run *result.Run, _ error) {
	err := onLab(ctx, "suite", slowBoots, func(l lab) (err error) {
		run, err = l.run(ctx, append(p.flags, "--allow-disruption")...)
		return err
	})
	return run, err
}

// passedIn returns the scenarios that have passed, sorted, with the sum of their times and the longest.
func passedIn(runs ...*result.Run) (ids []string, sum, longest float64) {
	for _, run := range runs {
		for _, s := range run.Scenarios {
			if s.Result == result.Passed {
				ids = append(ids, s.ID)
				sum += s.Seconds
				longest = max(longest, s.Seconds)
			}
		}
	}
	slices.Sort(ids)
	return ids, sum, longest
}

// compareSuites counts only the scenarios' own time of the serial shards, since one whole run would start and end only once.
func compareSuites(parallel *result.Run, shards []*result.Run) ([]figure, error) {
	ids, sum, longest := passedIn(parallel)
	serialIDs, serial, _ := passedIn(shards...)
	if !slices.Equal(ids, serialIDs) {
		return nil, fmt.Errorf("the runs did not pass the same scenarios: %v in parallel, and %v serially", ids, serialIDs)
	}
	bound := max(longest, sum/lanes)
	return []figure{{
		Measure:  fmt.Sprintf("%d scenarios in %d lanes, 60 s boots", len(ids), lanes),
		Ours:     fmt.Sprintf("%.0f s, 1/%.1f of that", parallel.Seconds, serial/parallel.Seconds),
		Baseline: fmt.Sprintf("serial with --fresh-workers: %.0f s", serial),
		Target:   "1/5",
		Met:      5*parallel.Seconds <= serial,
	}, {
		Measure:  "the same run, beside the least that its scenarios allow",
		Ours:     fmt.Sprintf("%.2f times the larger", parallel.Seconds/bound),
		Baseline: fmt.Sprintf("the longest: %.0f s; 1/%d of their time: %.0f s", longest, lanes, sum/lanes),
		Target:   "1.3 times",
		Met:      parallel.Seconds <= 1.3*bound,
	}}, nil
}

// measureUnapproved adds up how long the whole suite waits for joins when no client CSR is approved.
func measureUnapproved(ctx context.Context) (figures []figure, _ error) {
	const budget = 30 * time.Second
	err := onLab(ctx, "unapproved", []string{"--platform=aws"}, func(l lab) error {
		if _, err := l.do(ctx, "fault", "set", "csr-never-approved"); err != nil {
			return err
		}
		run, err := l.runTo(ctx, result.ExitRegression, "--allow-disruption", fmt.Sprint("--timeout=client-csr=", budget))
		if err != nil {
			return err
		}
		var waited time.Duration
		var joins, spared int
		for _, s := range run.Scenarios {
			if strings.HasPrefix(s.Message, "not run, as new workers do not join") {
				spared++
			}
			for _, span := range s.Spans {
				if span.Stage == stage.ClientCSR && !span.Met {
					waited, joins = waited+span.To.Sub(span.From), joins+1
				}
			}
		}
		figures = []figure{{
			Measure:  "waiting for joins when no client CSR is approved",
			Ours:     fmt.Sprintf("%.1f budgets", waited.Seconds()/budget.Seconds()),
			Baseline: fmt.Sprintf("a budget for each scenario: %d", joins+spared),
			Target:   "3 budgets",
			Met:      joins > 0 && waited.Truncate(time.Second) <= 3*budget,
		}}
		return nil
	})
	return figures, err
}

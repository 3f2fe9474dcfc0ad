package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

// measureSweep times host-network-api on real nodes, few and many.
func measureSweep(ctx context.Context) ([]figure, error) {
	took := map[int]float64{}
	for _, nodes := range []int{3, 20} {
		if err := onLab(ctx, "sweep", []string{"--platform=aws", fmt.Sprint("--workers=", nodes-1)}, func(l lab) error {
			var times []float64
			for range 3 {
				run, err := l.run(ctx, "host-network-api")
				if err != nil {
					return err
				}
				times = append(times, run.Scenarios[0].Seconds)
			}
			took[nodes] = median(times)
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return []figure{{"host-network-api on 20 nodes", fmt.Sprintf("%.1f s", took[20]), fmt.Sprintf("on 3: %.1f s", took[3]), "4 times", took[20] <= 4*took[3]}}, nil
}

// measureSuite runs the whole suite with slow boots. Both runs mostly wait, so they have a lab each at the same time.
func measureSuite(ctx context.Context) ([]figure, error) {
	var shared, fresh float64
	group, ctx := errgroup.WithContext(ctx)
	for isFresh, seconds := range map[bool]*float64{false: &shared, true: &fresh} {
		group.Go(func() error {
			return onLab(ctx, fmt.Sprint("suite-", isFresh), []string{"--platform=aws", "--boot-delay=60s"}, func(l lab) error {
				run, err := l.run(ctx, "--allow-disruption", fmt.Sprint("--fresh-workers=", isFresh))
				if err != nil {
					return err
				}
				*seconds = run.Seconds
				for _, scenario := range run.Scenarios {
					say("fresh=%t\t%s\t%s\t%.0f s", isFresh, scenario.ID, scenario.Result, scenario.Seconds)
				}
				return nil
			})
		})
	}
	err := group.Wait()
	return []figure{{"the whole suite, 60 s boots", fmt.Sprintf("%.0f s", shared), fmt.Sprintf("--fresh-workers: %.0f s", fresh), "half", 2*shared <= fresh}}, err
}

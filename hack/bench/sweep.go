package main

import (
	"context"
	"fmt"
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
	return []figure{{
		Measure:  "host-network-api on 20 nodes",
		Ours:     fmt.Sprintf("%.1f s", took[20]),
		Baseline: fmt.Sprintf("on 3: %.1f s", took[3]),
		Target:   "4 times",
		Met:      took[20] <= 4*took[3],
	}}, nil
}

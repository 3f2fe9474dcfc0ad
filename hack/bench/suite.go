package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// benchmarked holds the scenarios that the target for the whole suite was set for. Three of them do not apply on AWS.
var benchmarked = strings.Fields(`baremetal-worker cluster-audit drain-respects-budget health-check-remediation host-network-api
	instance-terminated invalid-provider-spec kubelet-restart machine-config-rollout machine-delete-lost-node machine-replace
	machineset-public-ip machineset-scale node-power-cycle node-reboot node-reregister scale-down-victim service-network-matrix
	serving-cert-renewal upi-same-name-replacement vsphere-upi-worker`)

var slowBoots = []string{"--platform=aws", "--boot-delay=60s"}

// measureSuite runs those scenarios with slow boots. Both runs mostly wait, so they have a lab each at the same time.
func measureSuite(ctx context.Context) ([]figure, error) {
	var parallel, serial *result.Run
	group, ctx := errgroup.WithContext(ctx)
	start := func(name string, into **result.Run, flags ...string) {
		group.Go(func() error {
			return onLab(ctx, name, slowBoots, func(l lab) (err error) {
				*into, err = l.run(ctx, append(flags, "--allow-disruption", "--label-filter=id:"+strings.Join(benchmarked, " || id:"))...)
				return err
			})
		})
	}
	start("parallel", &parallel, "--parallel=4", "--max-extra-workers=6")
	start("serial", &serial, "--fresh-workers")
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, s := range parallel.Scenarios {
		began := s.Started.Sub(parallel.Started).Seconds()
		say("%s\t%s\tfrom %.0f s for %.0f s; serial: %.0f s", s.ID, s.Result, began, s.Seconds, serial.Scenarios[i].Seconds)
	}
	chain := longestChain(parallel.Scenarios)
	return []figure{{
		Measure:  fmt.Sprintf("%d scenarios in parallel, 60 s boots", len(benchmarked)),
		Ours:     fmt.Sprintf("%.0f s, %.2f times its longest chain of %.0f s", parallel.Seconds, parallel.Seconds/chain, chain),
		Baseline: fmt.Sprintf("serial with --fresh-workers: %.0f s", serial.Seconds),
		Target:   "a third",
		Met:      3*parallel.Seconds <= serial.Seconds,
	}}, nil
}

// longestChain adds up the scenarios that ran alone and the longest of the others. No number of lanes would make the run shorter.
func longestChain(scenarios []result.Scenario) (alone float64) {
	// The clocks of two scenarios in a row may overlap by a rounding.
	before := func(a, b result.Scenario) bool { return b.Started.Sub(a.Started).Seconds() >= a.Seconds-0.01 }
	var longest float64
	for _, s := range scenarios {
		overlaps := func(other result.Scenario) bool { return other.ID != s.ID && !before(s, other) && !before(other, s) }
		if slices.ContainsFunc(scenarios, overlaps) {
			longest = max(longest, s.Seconds)
		} else {
			alone += s.Seconds
		}
	}
	return alone + longest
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

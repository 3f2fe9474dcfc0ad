package suitetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// results gives a run's outcomes as ID=RESULT, in the order of the report.
func (e ended) results() string {
	var all []string
	for _, s := range e.result().Scenarios {
		all = append(all, s.ID+"="+s.Result)
	}
	return strings.Join(all, " ")
}

func (e ended) had(want string) ended {
	e.lab.Helper()
	if got := e.results(); got != want {
		e.lab.Fatalf("got %s, want %s:\n%s", got, want, e.output)
	}
	return e
}

func TestParallel(t *testing.T) {
	onLab(t, "aws --workers 1", func(l lab) {
		l.makeLivedIn()
		before, peak := l.snapshot(), l.extraMachines()
		runAlone := []string{"host-network-api"}
		if long() {
			runAlone = append(runAlone, "node-reregister")
		}
		args := append([]string{"--parallel=2", "kubelet-restart", "machine-metadata", "serving-cert-renewal"}, runAlone...)
		end := l.disrupt(args...).wait()
		end.is(0, "3 scenarios run side by side, up to 2 at once", "[kubelet-restart] restarting its kubelet", servesAgain)
		if most := peak(); most != 2 {
			l.Errorf("there were %d extra workers at a time:\n%s", most, end.output)
		}
		spans := map[string][2]float64{}
		for _, s := range end.timedScenarios() {
			from := float64(s.Started.UnixMilli()) / 1e3
			spans[s.ID] = [2]float64{from, from + s.Seconds}
		}
		overlap := func(a, b string) bool { return spans[a][0] < spans[b][1]-0.01 && spans[b][0] < spans[a][1]-0.01 }
		for id := range spans {
			for _, alone := range runAlone {
				if id != alone && overlap(id, alone) {
					l.Errorf("%s ran beside %s", id, alone)
				}
			}
		}
		if !overlap("kubelet-restart", "serving-cert-renewal") {
			l.Errorf("the two longest did not start together:\n%s", end.output)
		}
		l.nodelife("replay", end.artifacts).wait().is(0)
		l.unchanged(before)
	})
}

func TestHarmInAParallelRun(t *testing.T) {
	onLongLab(t, "aws", func(l lab) {
		const restarting, rerun = "[kubelet-restart] restarting its kubelet", "each now runs alone"
		victim := l.workers()[0]
		reboot := func() { l.sh("nodelife-lab host %s -- %s", victim, rebootSoon) }
		start := func(l lab) *process {
			l.awaitFit("machineset-scale")
			// The second takes longer, so both are under way when the first checks the other nodes.
			run := l.disrupt("kubelet-restart", "machine-replace", "--parallel=2", "--settle=20s").reach(restarting)
			reboot()
			return run
		}
		l.step("it comes back with one", func(l lab) {
			run := start(l).reach(rerun).reachAfter(rerun, restarting)
			reboot()
			end := run.wait().is(10).had("kubelet-restart=failed machine-replace=passed")
			if failure := end.result().Scenarios[0]; failure.Node != victim {
				l.Errorf("it blamed %s", failure.Node)
			}
		})
		l.step("it does not come back", func(l lab) {
			end := start(l).wait().is(10, rerun, "verdict: failed")
			if got := end.results(); strings.Count(got, "=failed") != 1 || strings.Count(got, "=inconclusive") != 1 {
				l.Errorf("got %s", got)
			}
			namesBoth := func(s scenarioResult) bool { return strings.Contains(s.Message, "counts against all of") }
			if !slices.ContainsFunc(end.result().Scenarios, namesBoth) {
				l.Errorf("no failure names both:\n%s", end.output)
			}
		})
	})
}

// TestProofsInAParallelRun has each fault fail its own scenario, and none of those that run beside it.
func TestProofsInAParallelRun(t *testing.T) {
	t.Parallel()
	const rollout, noReboot, drift, badConfig = "machine-config-rollout", "config-without-reboot", "config-drift", "bad-config-recovery"
	// kubelet-restart runs beside each, and so do the pool scenarios in beside, which the fault does not touch.
	type proof struct {
		fault, scenario, stage string
		beside                 []string
	}
	for i, proofs := range [][]proof{{
		{"machine-omits-public-dns", "machineset-public-ip", "serving-csr", nil},
		{"link-replaces-taints", "machine-metadata", "machine-link", nil},
		{"drain-ignores-hook", "drain-respects-budget", "drain", nil},
		{"drain-ignores-budget", "drain-respects-budget", "drain", nil},
		{"scale-down-ignores-annotation", "scale-down-victim", "removed", nil},
	}, {
		{"drain-skipped", "machine-replace", "drain", nil},
		{"health-check-ignores-conditions", "health-check-remediation", "removed", nil},
		{"permanent-error-retried", "invalid-provider-spec", "instance", nil},
		{"terminate-ignores-hook", "pre-terminate-hook", "removed", nil},
		{"health-check-ignores-limit", "health-check-brake", "removed", nil},
	}, {
		{"mcc-never-rescues-node", badConfig, "machine-config", []string{rollout}},
		{"mco-stays-degraded", drift, "machine-config", []string{rollout}},
		{"mcd-reboots-for-signing-key", noReboot, "drain", []string{drift}},
	}, {
		{"mcc-updates-cordoned-node", "pool-rollout-order", "machine-config", []string{badConfig}},
		{"mcd-no-drift-monitor", drift, "machine-config", []string{badConfig, noReboot}},
		{"mcc-skips-drain", rollout, "drain", []string{badConfig}},
	}} {
		t.Run(fmt.Sprint(i+1), func(t *testing.T) {
			onLongLab(t, "aws --workers 1", func(l lab) {
				for _, p := range proofs {
					l.step(p.fault, func(l lab) {
						l.awaitFit("kubelet-restart")
						l.fault(p.fault)
						beside := append([]string{"kubelet-restart"}, p.beside...)
						end := l.disrupt(append([]string{"--parallel=8", "--max-extra-workers=10", p.scenario}, beside...)...).wait()
						end.is(10, fmt.Sprintf("%d scenarios run side by side, up to %[1]d at once", 1+len(beside)))
						end.had(p.scenario + "=failed " + strings.Join(beside, "=passed ") + "=passed")
						if failure := end.result().Scenarios[0]; failure.Stage != p.stage {
							l.Errorf("it failed at %s:\n%s", failure.Stage, end.output)
						}
					})
				}
			})
		})
	}
}

func TestJoinsThatKeepFailing(t *testing.T) {
	onLongLab(t, "aws --workers 1", func(l lab) {
		const gaveUp = "not run, as new workers do not join: node stuck at client-csr"
		before := l.snapshot()
		l.fault("csr-never-approved")
		run := func(args ...string) ended { return l.disrupt(append(args, "--timeout=client-csr=10s")...).wait() }

		end := run("kubelet-restart", "machine-metadata", "machine-replace",
			"machineset-scale", "machineset-public-ip", "invalid-provider-spec").is(10)
		end.had("kubelet-restart=inconclusive machine-metadata=inconclusive machine-replace=inconclusive " +
			"machineset-scale=failed machineset-public-ip=inconclusive invalid-provider-spec=passed")
		for _, s := range end.result().Scenarios {
			notRun, pointsBack := s.ID == "machine-replace" || s.ID == "machineset-public-ip", s.ID == "machineset-public-ip"
			if strings.HasPrefix(s.Message, gaveUp) != notRun || (pointsBack && !strings.Contains(s.Message, "see machineset-scale")) {
				l.Errorf("%s says: %s", s.ID, s.Message)
			}
		}
		run("machineset-scale", "--repeat=3").is(10, "0 of 3 passed")
		l.unchanged(before)
	})
}

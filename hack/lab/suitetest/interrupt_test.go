package suitetest

import (
	"fmt"
	"strings"
	"testing"
)

// trial is one repeat of a run with --interrupt.
type trial struct {
	Interrupt, Result string
	Interruptions     []struct{ Name, Missed string }
}

// interrupted runs a scenario with restarts on a healthy lab. It must pass and leave nothing, and each of landed must come in time.
func (l lab) interrupted(args, landed string) {
	l.Helper()
	before := l.snapshot()
	end := l.disrupt(strings.Fields(args)...).wait().is(0)
	inTime := map[string]bool{}
	for _, scenario := range end.result().Scenarios {
		for _, repeat := range scenario.Trials {
			l.Logf("repeat of %s: %s %v", scenario.ID, repeat.Result, repeat.Interruptions)
			for _, restart := range repeat.Interruptions {
				inTime[restart.Name] = inTime[restart.Name] || restart.Missed == ""
			}
		}
	}
	for name := range strings.FieldsSeq(landed) {
		if !inTime[name] {
			l.Errorf("%s never landed:\n%s", name, end.output)
		}
	}
	l.unchanged(before)
}

// restartsInAJoin is the short test's share: one repeat, with a controller and a program of the worker's own.
func restartsInAJoin(l lab) {
	l.step("interrupted", func(l lab) {
		const both = "machine-api@instance,machine-config-daemon@ready"
		l.interrupted("machineset-scale --interrupt="+both, strings.ReplaceAll(both, ",", " "))
	})
}

// The lab passes through the other points within a second, so a restart may come too late for them.
const (
	lastingInAJoin    = "machine-approver@instance machine-config-daemon@ready kubelet@ready "
	lastingInAnUpdate = "machine-config-daemon@config machine-config-daemon@updated"
)

// TestHealthyLabsBearInterruptions sweeps each platform, and the real programs through a join, an update and a removal.
func TestHealthyLabsBearInterruptions(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	const sweep, random = " --interrupt=sweep", " --interrupt=random --seed=1 --repeat="
	for name, c := range map[string]struct{ up, args, landed string }{
		"aws-update":     {"aws", "machine-config-rollout" + sweep, lastingInAnUpdate},
		"aws-no-reboot":  {"aws", "config-without-reboot" + sweep, "machine-config-daemon@updated"},
		"aws-removals":   {"aws", "drain-respects-budget pre-terminate-hook" + sweep, "machine-api@deletion"},
		"aws-random":     {"aws", "machineset-scale machine-config-rollout" + random + "8", ""},
		"azure":          {"azure", "machineset-public-ip" + sweep, lastingInAJoin},
		"vsphere":        {"vsphere", "machine-replace" + sweep, "kubelet@ready machine-api@deletion"},
		"vsphere-upi":    {"vsphere-upi", "vsphere-upi-worker" + sweep, "machine-config-daemon@ready"},
		"baremetal":      {"baremetal", "baremetal-worker" + sweep, lastingInAJoin},
		"real-aws":       {"aws --real machine-api,cloud-controller", "machineset-scale" + sweep, lastingInAJoin},
		"real-vsphere":   {"vsphere --real machine-api", "machineset-scale" + sweep, lastingInAJoin + "machine-api@provisioning"},
		"real-mco-join":  {"aws --real mco", "machineset-scale" + sweep, lastingInAJoin},
		"real-mco":       {"aws --real mco", "machine-config-rollout" + sweep, lastingInAnUpdate},
		"real-no-reboot": {"aws --real mco", "config-without-reboot" + sweep, "machine-config-daemon@updated"},
	} {
		t.Run(name, func(t *testing.T) { onLab(t, c.up+" --workers 1", func(l lab) { l.interrupted(c.args, c.landed) }) })
	}
}

// TestLeasesTakeTheirTime has a controller wait as long for its Lease as a cluster's does, which is longer than the stage may take.
func TestLeasesTakeTheirTime(t *testing.T) {
	onLongLab(t, "aws --workers 1", func(l lab) {
		l.fault("leases-take-their-time")
		l.interrupted("machineset-scale --timeout=machine-link=1m --interrupt=machine-api@instance", "machine-api@instance")
	})
}

// crashEvery is how many writes a program makes between two deaths. That many runs have a death after each write, by its number.
const crashEvery = 6

// TestCrashAfterEveryWrite kills a real controller just after a write has landed, and before the controller hears so.
func TestCrashAfterEveryWrite(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	for name, c := range map[string]struct{ platform, program, scenario string }{
		"aws":              {"aws", "machine-api", "machineset-scale"},
		"vsphere":          {"vsphere", "machine-api", "machineset-scale"},
		"cloud-controller": {"aws", "cloud-controller", "machineset-scale"},
		"mco":              {"aws", "mco", "machine-config-rollout"},
	} {
		t.Run(name, func(t *testing.T) {
			onLab(t, c.platform+" --workers 1 --real "+c.program, func(l lab) {
				deaths := 0
				for first := 1; first <= crashEvery; first++ {
					l.Run(fmt.Sprint("from-write-", first), func(t *testing.T) {
						l := l
						l.T = t
						before := l.snapshot()
						l.sh("nodelife-lab crash %s --after %d --every %d", c.program, first, crashEvery)
						end := l.disrupt(c.scenario, "--fresh-workers").wait()
						writes := l.sh("nodelife-lab crash %s", c.program)
						l.sh("nodelife-lab crash %s --after 0", c.program)
						l.Log("\n" + writes)
						deaths += strings.Count(writes, "KILLED")
						end.is(0)
						l.unchanged(before)
					})
				}
				if deaths == 0 {
					l.Errorf("%s was never killed", c.program)
				}
			})
		})
	}
}

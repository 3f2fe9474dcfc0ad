package suitetest

import (
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// sweep is a run to kill at every point, and a platform to do it on.
type sweep struct {
	platform, args string
	// relay is for a run whose cleanup is of a kind that another goes through in full.
	// The writes of its own cleanup then do not each cost a run: the one that gets that far is carried on by [lab.relay].
	relay bool

	// A sample kills the run once, where it has the most to undo. That is as soon as its writes,
	// one to a line, match sampleWrites, or else once it has printed sampleOutput.
	sampleWrites, sampleOutput string
}

// These are patterns for sampleWrites.
const (
	scaled         = `/machinesets/`
	armed          = `pod arm`
	approved       = `/approval`
	nodeDeleted    = `DELETE /api/v1/nodes/`
	machinePatched = `PATCH \S+/machines/`
	markedSick     = `/nodes/\S+/status`
	joinedOwnPool  = `/machineconfigpools.*PATCH /api/v1/nodes/`
	drainHeld      = `/poddisruptionbudgets.*` + scaled
)

// sharedRun hands a worker from its first scenario to its second, which spends it while the third one's boots.
const sharedRun = "serving-cert-renewal drain-respects-budget kubelet-restart"

var sweeps = []sweep{
	{platform: "aws", args: sharedRun, relay: true, sampleWrites: drainHeld},
	{platform: "aws", args: "node-reregister", sampleWrites: nodeDeleted},
	{platform: "aws", args: "node-reregister --node", sampleWrites: armed},
	{platform: "vsphere-upi", args: "vsphere-upi-worker", sampleWrites: approved},
	{platform: "baremetal-upi", args: "baremetal-worker", sampleWrites: approved},
	{platform: "baremetal", args: "baremetal-worker", sampleOutput: joined},
	{platform: "azure", args: "machineset-public-ip", sampleWrites: scaled},
	{platform: "vsphere", args: "machineset-scale", sampleWrites: scaled},
	{platform: "aws", args: "drain-respects-budget", sampleWrites: drainHeld},
	{platform: "aws", args: "instance-terminated", sampleOutput: "trigger: "},
	{platform: "aws", args: "scale-down-victim", sampleWrites: machinePatched + `.*` + scaled},
	{platform: "baremetal-upi", args: "kubelet-restart", sampleWrites: armed},
	{platform: "aws", args: "invalid-provider-spec", relay: true, sampleWrites: scaled + `.*` + scaled},
	{platform: "aws", args: "minimal-provider-spec", relay: true, sampleWrites: scaled},
	{platform: "aws", args: "old-boot-image", sampleWrites: `/secrets.*` + scaled + `.*` + scaled},
	{platform: "aws", args: "spot-interruption", relay: true, sampleWrites: markedSick},
	{platform: "aws", args: "machine-replace", relay: true, sampleWrites: `DELETE \S+/machines/`},
	{platform: "aws", args: "health-check-remediation", relay: true, sampleWrites: markedSick},
	{platform: "aws", args: "machine-delete-lost-node", relay: true, sampleWrites: nodeDeleted},
	{platform: "aws", args: "node-power-cycle", relay: true, sampleOutput: "starting it"},
	{platform: "aws", args: "serving-cert-renewal", relay: true, sampleWrites: armed},
	{platform: "aws", args: "machine-metadata", relay: true, sampleWrites: machinePatched},
	{platform: "aws", args: "machine-config-rollout", relay: true, sampleWrites: joinedOwnPool},
	{platform: "vsphere-upi", args: "upi-same-name-replacement", relay: true, sampleWrites: `Destroy.*CloneVM`},
	{platform: "baremetal-upi", args: "node-reboot", relay: true, sampleWrites: armed},
	{platform: "aws", args: "pre-terminate-hook", relay: true, sampleWrites: machinePatched + `.*` + scaled},
	{platform: "aws", args: "health-check-brake", relay: true, sampleWrites: markedSick},
	{platform: "aws", args: "machineset-burst", relay: true, sampleWrites: scaled},
	{platform: "aws", args: "every-machineset-joins", relay: true, sampleWrites: scaled},
	{platform: "aws", args: "autoscale-from-zero", relay: true, sampleOutput: "trigger: "},
	{platform: "vsphere", args: "volume-follows-pod", relay: true, sampleWrites: `/persistentvolumeclaims.*` + scaled},
	{platform: "aws", args: "client-cert-recovery", relay: true, sampleWrites: armed},
	{platform: "aws", args: "config-without-reboot", relay: true, sampleWrites: joinedOwnPool},
	{platform: "aws", args: "pool-rollout-order", relay: true, sampleWrites: joinedOwnPool + `.*PATCH \S+/machineconfigpools/`},
	{platform: "aws", args: "uncordon-during-drain", relay: true, sampleOutput: "trigger: "},
	{platform: "aws", args: "update-fails-midway", relay: true, sampleOutput: "trigger: "},
	{platform: "aws", args: "config-from-file", relay: true, sampleWrites: joinedOwnPool},
	{platform: "aws", args: "config-host-content", relay: true, sampleWrites: joinedOwnPool},
	{platform: "aws", args: "kubelet-config", relay: true, sampleWrites: `/containerruntimeconfigs`},
	{platform: "aws", args: "os-image", relay: true, sampleWrites: joinedOwnPool},
	{platform: "aws", args: "os-changes", relay: true, sampleOutput: "trigger: "},
	{platform: "aws", args: "config-drift", relay: true, sampleOutput: "trigger: "},
	{platform: "aws", args: "bad-config-recovery", relay: true, sampleOutput: "trigger: "},
	{platform: "aws", args: "kubelet-restart machine-metadata --parallel=2", sampleWrites: armed},
	{platform: clusterAPILab, args: "machineset-scale", sampleWrites: scaled},
	{platform: clusterAPILab, args: "authority-moves", sampleWrites: machinePatched},
}

const (
	// sweepParts is how many labs divide a sweep. Late points cost most, so each lab takes every fourth.
	sweepParts = 4
	// samplesPerLab is how many sweeps' samples share a lab.
	samplesPerLab = 6
)

func TestEveryKillPoint(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	if os.Getenv("NODELIFE_TEST_SAMPLE") == "true" {
		sampleSweeps(t)
		return
	}
	first, last := killPoints(t)
	for _, s := range sweeps {
		for part := 1; part <= sweepParts; part++ {
			from := first + part - 1
			if from > last {
				break
			}
			t.Run(fmt.Sprint(s.platform, " ", s.args, " ", part), func(t *testing.T) {
				onLab(t, s.labFlags(), func(l lab) {
					l.makeLivedIn()
					l.sweepPart(s, from, last)
				})
			})
		}
	}
}

// killPoints returns the range in NODELIFE_TEST_KILL_POINTS, with which a failure is repeated. By default it has every point.
func killPoints(t *testing.T) (first, last int) {
	t.Helper()
	first, last = 1, math.MaxInt
	if text := os.Getenv("NODELIFE_TEST_KILL_POINTS"); text != "" {
		if _, err := fmt.Sscanf(text, "%d-%d", &first, &last); err != nil || first < 1 || last < first {
			t.Fatalf("NODELIFE_TEST_KILL_POINTS is %q, and not a range such as 10-20", text)
		}
	}
	return first, last
}

func (s sweep) borrows() bool { return strings.HasSuffix(s.args, "--node") }

// labFlags asks for one worker where none is borrowed, as every run probes them all twice.
func (s sweep) labFlags() string {
	if s.borrows() || strings.HasSuffix(s.platform, "-upi") {
		return s.platform
	}
	return s.platform + " --workers 1"
}

// prepare returns the arguments of the sweep's run on this lab, and gives that run the budgets that it needs.
func (l lab) prepare(s sweep) (args []string) {
	l.Helper()
	args = strings.Fields(s.args)
	if s.borrows() {
		args = append(args, l.workers()[0])
	}
	l.allowForcedDetach(args)
	return args
}

// wasCleaningUp reports whether a run had come to its last scenario's tidying, after which there is no other scenario's write.
func wasCleaningUp(args []string, output string) bool {
	if len(args) > 1 {
		_, output, _ = strings.Cut(output, "\n"+args[len(args)-1]+": ")
	}
	return strings.Contains(output, "cleaning up: ")
}

// sweepPart kills the run at one lab's part of its points, and has cleanup put things right each time.
func (l lab) sweepPart(s sweep, first, last int) {
	l.Helper()
	args, k, before := l.prepare(s), l.killer(), l.snapshot()
	for point := first; point <= last; point += sweepParts {
		output, killed := l.killAt(k, args, point)
		relayed := killed && s.relay && wasCleaningUp(args, output)
		switch {
		case relayed:
			l.relay(k)
		case killed:
			l.cleanUp(k)
		}
		l.unchanged(before)
		if killed && !relayed {
			continue
		}
		if s.args == sharedRun && (!strings.Contains(output, servesAgain) || !strings.Contains(output, orderedAhead)) {
			l.Errorf("the run did not both reuse a worker and boot one ahead:\n%s", output)
		}
		return
	}
}

// sampleSweeps kills each sweep's run once. Cleanup must leave a lab as it was, so several share one.
func sampleSweeps(t *testing.T) {
	sweepsOn := map[string][]sweep{}
	for _, s := range sweeps {
		sweepsOn[s.labFlags()] = append(sweepsOn[s.labFlags()], s)
	}
	labs := 0
	for _, flags := range slices.Sorted(maps.Keys(sweepsOn)) {
		for share := range slices.Chunk(sweepsOn[flags], samplesPerLab) {
			labs++
			t.Run(fmt.Sprint("sample ", labs, " ", share[0].platform), func(t *testing.T) {
				onLab(t, flags, func(l lab) {
					l.makeLivedIn()
					for _, s := range share {
						l.step(s.args, func(l lab) { l.sampleSweep(s) })
					}
				})
			})
		}
	}
}

func (l lab) sampleSweep(s sweep) {
	args, k := l.prepare(s), l.killer()
	l.awaitFit(args[0])
	before := l.snapshot()
	run := l.disrupt(args...)
	if s.sampleWrites == "" {
		run.with(k.env...).reach(s.sampleOutput).signal(syscall.SIGKILL).wait().wasGoingWell()
	} else {
		moment := regexp.MustCompile("(?s)" + s.sampleWrites)
		write, killed := k.run(run, func(int, string) bool { return moment.MatchString(strings.Join(k.writes, "\n")) })
		if !killed {
			l.Fatalf("the run's writes do not match %s:\n%s", s.sampleWrites, strings.Join(k.writes, "\n"))
		}
		l.Logf("killed at %d: %s", len(k.writes), write)
	}
	l.Log(run.output())
	l.cleanUp(k)
	l.unchanged(before)
}

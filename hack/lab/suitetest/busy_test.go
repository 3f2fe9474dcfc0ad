package suitetest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/busy"
)

type busyLab struct{ platform, scenarios string }

// busyLabs divides the scenarios among labs that take about equally long. Each lab runs its own in every round.
var busyLabs = []busyLab{
	{"aws", "cluster-audit machineset-scale drain-respects-budget invalid-provider-spec " +
		"machineset-public-ip node-reregister instance-terminated"},
	{"aws", "serving-cert-renewal machine-metadata scale-down-victim machine-config-rollout"},
	{"aws", "host-network-api machine-replace health-check-remediation machine-delete-lost-node"},
	{"vsphere-upi", "vsphere-upi-worker node-reregister node-power-cycle kubelet-restart"},
	{"baremetal-upi", "service-network-matrix baremetal-worker upi-same-name-replacement node-reboot"},
	{"aws", "every-machineset-joins machineset-burst autoscale-from-zero pre-terminate-hook"},
	{"aws", "minimal-provider-spec old-boot-image spot-interruption"},
	{"vsphere", "volume-follows-pod health-check-brake client-cert-recovery"},
	{"aws", "uncordon-during-drain update-fails-midway"},
	{"aws", "pool-rollout-order config-without-reboot config-from-file"},
	{"aws", "config-drift bad-config-recovery"},
	{"aws", "config-host-content kubelet-config"},
	{"aws", "os-changes os-image"},
	{clusterAPILab, "authority-moves"},
}

const (
	// A lab runs each of its scenarios busyRunsEach times, and goes on with those that have not yet passed busyPassesEach times.
	busyRunsEach, busyPassesEach = 4, 3
	busyRoundsAtMost             = 12
	// busyDirVariable names the directory in which the labs keep their results. Labs go on from the rounds that they find there.
	busyDirVariable = "NODELIFE_TEST_BUSY_DIR"
)

// TestBusy runs the healthy suite on labs that are in use. It may give way to a neighbour, but not often,
// and must never blame the cluster, harm a tenant or leave anything behind.
func TestBusy(t *testing.T) {
	text := os.Getenv("NODELIFE_TEST_BUSY")
	if text == "" {
		t.Skip("make busy runs this")
	}
	seed, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		t.Fatalf("NODELIFE_TEST_BUSY is no seed: %v", err)
	}
	dir := os.Getenv(busyDirVariable)
	if os.Getenv(insideVariable) == "" {
		ids := scenarioIDs(t)
		if dir == "" {
			if dir, err = os.MkdirTemp("", "nodelife-busy-"); err != nil { // It outlives the test.
				t.Fatal(err)
			}
			t.Setenv(busyDirVariable, dir)
		}
		fmt.Printf("%s gets summary.txt after every round, and the reports of each run that does not pass\n", dir)
		t.Cleanup(func() { // The labs run in parallel, and so only after this function has returned.
			runs, err := readBusyRuns(dir)
			if err != nil {
				t.Error(err)
			}
			fmt.Printf("\n%s\nthe reports are in %s\n", runs.table(), dir)
			for _, shortfall := range runs.shortfalls(ids) {
				t.Error(shortfall)
			}
		})
	}
	for i, share := range busyLabs {
		name := fmt.Sprint(i+1, "-", strings.Fields(share.platform)[0])
		t.Run(name, func(t *testing.T) {
			next := func() (round int, ids []string) {
				runs, err := readBusyRuns(dir)
				if err != nil {
					t.Fatal(err)
				}
				return runs.nextRound(name, strings.Fields(share.scenarios))
			}
			first, ids := next()
			if len(ids) == 0 {
				return
			}
			// A lab that goes on from earlier rounds gets other neighbours than those rounds had.
			seed := seed*10 + uint64(i) + 1 + uint64(first-1)*1000
			onLab(t, fmt.Sprint(share.platform, " --busy ", seed), func(l lab) {
				chance := rand.New(rand.NewPCG(seed, 0))
				l.sh("nodelife-lab neighbours pause")
				l.allowForcedDetach(ids)
				for round, ids := next(); len(ids) > 0; round, ids = next() {
					chance.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
					l.busyRound(roundName(name, round), ids)
				}
			})
		})
	}
}

func scenarioIDs(t *testing.T) (ids []string) {
	t.Helper()
	list, err := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(labProgram(t)), "nodelife"), "list").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(list)), "\n")[1:] {
		ids = append(ids, strings.Fields(row)[0])
	}
	return ids
}

// busyRound is one run of several scenarios among the neighbours, who are paused before and after it.
func (l lab) busyRound(name string, ids []string) {
	dir := os.Getenv(busyDirVariable)
	before, earlier := l.snapshot(), l.neighbours()
	l.sh("nodelife-lab neighbours resume")
	started := time.Now()
	end := l.disrupt(ids...).wait()
	during := l.neighbours()

	// All is saved before anything is judged, as a check that fails may end the test.
	kept, flawless := filepath.Join(dir, name), false
	keep := func(file, content string) { l.check(os.WriteFile(filepath.Join(kept, file), []byte(content), 0o644)) }
	l.check(os.CopyFS(kept, os.DirFS(end.artifacts)))
	keep("output.log", end.output)
	defer func() {
		if flawless {
			l.check(os.RemoveAll(kept))
			return
		}
		keep("neighbours.txt", l.command("nodelife-lab", "neighbours", "status").wait().output)
	}()
	var runs busyRuns
	for _, scenario := range end.timedScenarios() {
		run := busyRun{Round: name, ID: scenario.ID, Result: scenario.Result}
		run.Message, _, _ = strings.Cut(scenario.Message, "\n")
		if !scenario.Started.IsZero() {
			run.Acts = during.During(scenario.Started, scenario.Started.Add(time.Duration(scenario.Seconds*float64(time.Second))))
		}
		runs = append(runs, run)
	}
	// The flaw stands until the checks below have run, so a round that is cut short never counts as clean.
	runs[0].Flaws = []string{"the round was cut short before the cluster was checked"}
	l.check(runs.save(dir, name))
	fmt.Printf("%s: exit %d after %.0f s, %d of %d passed\n",
		name, end.exit, time.Since(started).Seconds(), runs.count(hasPassed), len(runs))

	var flaws []string
	// Exit 12 says that something is left, which cleanup then has to remove.
	if !slices.Contains([]int{0, 11, 12}, end.exit) {
		flaws = append(flaws, fmt.Sprint("the run exited ", end.exit))
	}
	cleanup := l.nodelife("cleanup").wait()
	keep("cleanup.log", cleanup.output)
	if cleanup.exit != 0 {
		flaws = append(flaws, fmt.Sprint("cleanup exited ", cleanup.exit))
	}
	l.sh("nodelife-lab neighbours pause")
	for _, change := range l.changes(before) {
		flaws = append(flaws, "after cleanup: "+change)
	}
	for _, harm := range l.neighbours().Harm[len(earlier.Harm):] {
		flaws = append(flaws, "harm to a tenant: "+harm.Text)
	}
	runs[0].Flaws = flaws
	l.check(runs.save(dir, name))
	if len(flaws) > 0 {
		l.Errorf("%s (see %s):\n%s", name, kept, strings.Join(flaws, "\n"))
	}
	flawless = len(flaws) == 0 && end.exit == 0
}

type timedScenario struct {
	ID, Result, Message string
	Started             time.Time
	Seconds             float64
}

// timedScenarios reads from result.json when each scenario ran.
func (e ended) timedScenarios() []timedScenario {
	e.lab.Helper()
	e.result() // The reports must agree on a busy lab too.
	data, err := os.ReadFile(filepath.Join(e.artifacts, "result.json"))
	e.lab.check(err)
	var result struct{ Scenarios []timedScenario }
	e.lab.check(json.Unmarshal(data, &result))
	return result.Scenarios
}

// neighbours returns the lab's record, having checked that the exit code tells of any harm.
func (l lab) neighbours() (record busy.Record) {
	l.Helper()
	end := l.command("nodelife-lab", "neighbours", "status", "-o", "json").wait()
	// A line about the harm follows the record.
	if err := json.NewDecoder(strings.NewReader(end.output)).Decode(&record); err != nil {
		l.Fatalf("%v:\n%s", err, end.output)
	}
	if len(record.Harm) > 0 {
		end.is(3)
	} else {
		end.is(0)
	}
	return record
}

// eagerNeighbours is a lab on which each act that a test waits for comes within 15 s.
const eagerNeighbours = "aws --busy 4532"

// TestTenantsAndNeighbours shows that the neighbours undo their acts and harm nobody.
func TestTenantsAndNeighbours(t *testing.T) {
	onLongLab(t, eagerNeighbours, func(l lab) {
		l.sh("nodelife-lab neighbours pause")

		l.step("neighbours leave no trace", func(l lab) {
			l.awaitFit("node-reregister")
			before, earlier := l.snapshot(), len(l.neighbours().Acts)
			l.sh("nodelife-lab neighbours resume")
			l.until(func() error {
				acts := l.neighbours().Acts[earlier:]
				for _, kind := range []busy.Kind{busy.Autoscale, busy.Cordon, busy.PausePool, busy.Deploy, busy.ReapScratch} {
					if !slices.ContainsFunc(acts, func(act busy.Act) bool { return act.Kind == kind }) {
						return fmt.Errorf("there has been no %s", kind)
					}
				}
				return nil
			})
			if len(l.changes(before)) == 0 {
				l.Error("the neighbours' acts do not show")
			}
			l.sh("nodelife-lab neighbours pause")
			l.unchanged(before)
			for _, act := range l.neighbours().Acts {
				if act.Ended.IsZero() || act.Error != "" {
					l.Errorf("an act went wrong: %+v", act)
				}
			}
			if harm := l.neighbours().Harm; len(harm) > 0 {
				l.Errorf("the lab reports %+v", harm)
			}
		})
		l.step("a drain is no harm", func(l lab) {
			l.sh("oc adm drain %s --ignore-daemonsets --timeout=2m; oc adm uncordon %[1]s", l.workers()[1])
			if harm := l.neighbours().Harm; len(harm) > 0 {
				l.Errorf("the lab reports %+v", harm)
			}
		})
	})
}

// TestInjuriesToTenantsAreNoticed has no steps, as no injury heals. They go from the mildest to the worst.
func TestInjuriesToTenantsAreNoticed(t *testing.T) {
	onLongLab(t, eagerNeighbours, func(l lab) {
		l.sh("nodelife-lab neighbours pause")
		injure := func(command string, injury busy.Injury, text string) {
			l.Helper()
			earlier := len(l.neighbours().Harm)
			l.sh("%s", command)
			l.until(func() error {
				harm := l.neighbours().Harm[earlier:]
				if !slices.ContainsFunc(harm, func(h busy.Harm) bool { return h.Injury == injury && strings.Contains(h.Text, text) }) {
					return fmt.Errorf("after %s, want %s with %q in %+v", command, injury, text, harm)
				}
				return nil
			})
		}
		volumeNode := l.neighbours().VolumeNode
		onVolumeNode := "nodelife-lab host " + volumeNode + " -- "
		addUntaintedWorker := machineAPI + "scale --replicas=2 $(" + machineAPI + "get machinesets -o name | sed -n 1p)"

		injure("oc -n tenants delete pods -l app=web --wait=false", busy.BudgetBroken, "was deleted by system:admin")
		injure(addUntaintedWorker, busy.Misplaced, "Pod queue-")
		injure(onVolumeNode+"bash -c 'rm /var/lib/vg1/*/rows'", busy.DataLost, "gone from the disk")
		injure(onVolumeNode+rebootSoon, busy.BudgetBroken, "Pod database-0 was running")
		injure("oc delete node "+volumeNode, busy.DataLost, "PersistentVolumeClaim data-database-0 was deleted by lvms")
	})
}

// TestSuiteAmongTenants has the whole suite pass where the tenants are deployed and the neighbours are still.
func TestSuiteAmongTenants(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	const parts = 2
	for part := 1; part <= parts; part++ {
		t.Run(strconv.Itoa(part), func(t *testing.T) {
			onLab(t, "aws --busy 1", func(l lab) { l.passesAmongTenants(fmt.Sprintf("--shard=%d/%d", part, parts)) })
		})
	}
}

func (l lab) passesAmongTenants(shard string) {
	l.sh("nodelife-lab neighbours pause")
	l.awaitFit("node-reregister")
	before := l.snapshot()
	skips := strings.Fields(shares[slices.IndexFunc(shares, func(s share) bool { return s.platform == "aws" })].skips)
	for _, scenario := range l.withinLimit(l.disrupt(shard)).result().Scenarios {
		if scenario.Result != "passed" && !slices.Contains(skips, scenario.ID) {
			l.Errorf("%s is %s: %s", scenario.ID, scenario.Result, scenario.Message)
		}
	}
	if harm := l.neighbours().Harm; len(harm) > 0 {
		l.Errorf("tenants were harmed: %+v", harm)
	}
	l.unchanged(before)
}

package suite_test

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The first degrades its pool on purpose, the second ends by looking at the operator, and the third pauses its pool.
const degrading, rollingOut, pausing = "bad-config-recovery", "machine-config-rollout", "pool-rollout-order"

// operatorLimit ends a wait for the operator. The other waits at that stage, which include a reboot, must fit into it.
const operatorLimit = "--timeout=machine-config=12s"

func overlap(a, b result.Scenario) bool {
	endsAfter := func(a, b result.Scenario) bool { return b.Started.Sub(a.Started).Seconds() < a.Seconds-0.01 }
	return endsAfter(a, b) && endsAfter(b, a)
}

// degradeBeforeRollback orders the scenarios degrading and rollingOut: the rollback begins only once the other's pool is Degraded.
// That pool stays so until mend is called.
func degradeBeforeRollback(t *testing.T, cluster *live.Cluster) (mend func()) {
	degraded, mended := make(chan struct{}), make(chan struct{})
	noteDegraded := sync.OnceFunc(func() { close(degraded) })
	cluster.Before("delete machineconfigs", func(r clustertest.Request) {
		until := degraded
		for _, pool := range clustertest.List[*mcfgv1.MachineConfigPool](cluster.Server) {
			if strings.HasPrefix(r.Name, pool.Name) && state.PoolCondition(pool, mcfgv1.MachineConfigPoolDegraded) != nil {
				noteDegraded()
				until = mended
			}
		}
		select {
		case <-until:
		case <-t.Context().Done():
		}
	})
	return sync.OnceFunc(func() { close(mended) })
}

func TestScenariosWithPoolsRunSideBySide(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	cluster.DegradeOperator(live.OfDegradedPool)
	mend := degradeBeforeRollback(t, cluster)
	run := newCommand(t, cluster, "run", degrading, rollingOut, pausing, "node-reregister", "--parallel=3", "--max-extra-workers=4").
		at("waiting until it is healthy and its pool has settled", func() { time.AfterFunc(3*time.Second, mend) }).
		expectPass()
	g.Expect(run.output).To(ContainSubstring("3 scenarios run side by side, up to 3 at once"))
	g.Expect(run.output).NotTo(ContainSubstring("runs alone"))
	g.Expect(strings.Count(run.output, "checking the machine-config operator")).To(Equal(1))
	for _, id := range []string{degrading, rollingOut, pausing} {
		g.Expect(overlap(run.scenario(id), run.scenario(degrading))).To(BeTrue(), id)
		g.Expect(overlap(run.scenario(id), run.scenario("node-reregister"))).To(BeFalse(), id)
	}
	g.Expect(run.output).To(ContainSubstring("a worker for node-reregister boots meanwhile"))
	g.Expect(cluster.Launched()).To(Equal(3+5), "that worker is the one that the scenario takes")
}

func TestAPoolThatStaysDegradedNeitherFailsNorExcusesItsNeighbours(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	cluster.DegradeOperator(live.OfDegradedPool)
	mend := degradeBeforeRollback(t, cluster)
	// The third scenario follows the rollout in its lane, and so begins beside the Degraded pool.
	run := newCommand(t, cluster, "run", degrading, rollingOut, "machine-metadata", "--parallel=2", operatorLimit).
		at("machine-metadata passed", mend).
		expectPass()
	g.Expect(run.scenario(rollingOut).Observations).To(ContainElement(
		And(HavePrefix("it ran again alone"), ContainSubstring(check.OperatorOccupied.Cause))))
}

// afterDegradedPool is an operator with a bug: it stays Degraded when a pool has recovered. forGood has that outlast the pool.
func afterDegradedPool(forGood bool) live.Complaint {
	var said string
	return func(pools []*mcfgv1.MachineConfigPool) string {
		if complaint := live.OfDegradedPool(pools); complaint != "" {
			said = complaint
		}
		if forGood || slices.ContainsFunc(pools, func(pool *mcfgv1.MachineConfigPool) bool { return strings.Contains(said, pool.Name) }) {
			return said
		}
		return ""
	}
}

func TestADegradedOperatorIsBlamedOnTheScenarioThatCausesIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		forGood   bool
		neighbour result.Outcome
	}{"until its pool goes": {false, result.Passed}, "for good": {true, result.Inconclusive}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, cluster := NewWithT(t), live.Start(t, live.Options{})
			cluster.DegradeOperator(afterDegradedPool(c.forGood))
			mend := degradeBeforeRollback(t, cluster)
			// The rollout looks at the operator first, and so is the first to fail.
			run := newCommand(t, cluster, "run", degrading, rollingOut, "--parallel=2", operatorLimit).
				at("waiting until it is healthy and its pool has settled", mend).
				expectClean(result.ExitRegression)
			g.Expect(run.scenario(degrading)).To(And(HaveField("Result", result.Failed), HaveField("Code", check.OperatorDegraded.Code)))
			g.Expect(run.scenario(rollingOut).Result).To(Equal(c.neighbour))
		})
	}
}

func TestAnOperatorThatDegradesWhenAPoolGoesFailsThatScenario(t *testing.T) {
	t.Parallel()
	for _, parallel := range []string{"--parallel=1", "--parallel=2"} {
		t.Run(parallel, func(t *testing.T) {
			t.Parallel()
			g, cluster := NewWithT(t), live.Start(t, live.Options{})
			var paused string
			cluster.DegradeOperator(func(pools []*mcfgv1.MachineConfigPool) string {
				if i := slices.IndexFunc(pools, func(pool *mcfgv1.MachineConfigPool) bool { return pool.Spec.Paused }); i >= 0 {
					paused = pools[i].Name
				}
				if paused == "" || slices.ContainsFunc(pools, func(pool *mcfgv1.MachineConfigPool) bool { return pool.Name == paused }) {
					return ""
				}
				return `machineconfigpool "` + paused + `" not found`
			})
			run := newCommand(t, cluster, "run", "machine-metadata", pausing, parallel, "--max-extra-workers=3", operatorLimit).
				expectClean(result.ExitRegression)
			g.Expect(run.scenario(pausing)).To(And(HaveField("Result", result.Failed), HaveField("Code", check.OperatorDegraded.Code)))
			g.Expect(run.scenario(pausing).Message).NotTo(ContainSubstring("against all"))
			g.Expect(run.scenario("machine-metadata").Result).To(Equal(result.Passed))
		})
	}
}

func TestAChangedWorkerPoolIsBlamedOnTheScenarioThatCausesIt(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	var seen sync.Map
	cluster.After("patch machineconfigpools", func(r clustertest.Request) {
		if _, again := seen.LoadOrStore(r.Name, true); !again {
			cluster.Rollout(live.MachineConfigController, "worker")
		}
	})
	run := newCommand(t, cluster, "run", rollingOut, pausing, "--parallel=2", "--max-extra-workers=3").run()
	g.Expect(run.scenario(pausing).Result).To(Equal(result.Failed))
	g.Expect(run.scenario(rollingOut).Result).To(Equal(result.Passed))
}

func TestAFaultInOnePoolFailsOnlyItsScenario(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	cluster.DegradeOperator(live.OfDegradedPool)
	cluster.BreakNewHosts(live.DaemonSkipsDrain)
	run := newCommand(t, cluster, "run", degrading, rollingOut, "--parallel=2", shortTimeout(stage.Drain)).
		expectClean(result.ExitRegression)
	g.Expect(run.scenario(rollingOut)).To(And(HaveField("Result", result.Failed), HaveField("Code", "rebooted-undrained")))
	g.Expect(run.scenario(degrading).Result).To(Equal(result.Passed))
	g.Expect(run.output).NotTo(ContainSubstring("runs alone"), "a failure gets no second turn")
}

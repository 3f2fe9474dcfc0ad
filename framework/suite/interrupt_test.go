package suite_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// slowToBoot leaves the time for a restart between a Machine's instance and its Node.
var slowToBoot = live.Options{BootTime: 3 * time.Second}

const atInstance = "--interrupt=machine-api@instance"

func TestTheWaitForALeaseIsNotCharged(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, slowToBoot)
	// The Machine API links the Node only once it has its Lease, which is long after the stage's timeout.
	cluster.DeployMachineAPI(slowToBoot.BootTime + 2*shortLimit)
	before := inventory(cluster)
	ended := newCommand(t, cluster, "run", "machineset-scale", atInstance, shortTimeout(stage.MachineLink)).run()

	g.Expect(ended.exit).To(Equal(result.ExitPassed))
	g.Expect(inventory(cluster)).To(Equal(before))
	ran := ended.scenario("machineset-scale")
	g.Expect(ran.Name).To(HaveSuffix("[Interrupted:machine-api@instance]"))
	restart := ran.Trials[0].Interruptions[0]
	g.Expect(restart.Missed).To(BeEmpty())
	g.Expect(restart.Back.Sub(restart.At)).To(BeNumerically(">", 2*shortLimit))
	for _, report := range []string{"nodelife-summary.html", "e2e-timelines_spyglass_nodelife.json"} {
		g.Expect(os.ReadFile(filepath.Join(ended.dir, report))).To(ContainSubstring("machine-api@instance"), report)
	}
}

func TestAnInterruptionThatDoesNotLandIsNoPass(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ interrupt, held, says string }{
		"no such point": {"--interrupt=machine-api@cordon", "machineset-scale", "no worker came to that point"},
		"too late":      {atInstance, "interrupting machine-api", "after the point had passed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, cluster := NewWithT(t), live.Start(t, slowToBoot)
			cluster.DeployMachineAPI(0)
			ended := newCommand(t, cluster, "run", "machineset-scale", tc.interrupt).at(tc.held, func() {
				cluster.AwaitRest()
				time.Sleep(time.Second) // The run's watches hear of it.
			}).run()
			g.Expect(ended.exit).To(Equal(result.ExitInconclusive))
			g.Expect(ended.scenario("machineset-scale")).To(And(
				HaveField("Code", "interruption-missed"), HaveField("Message", ContainSubstring(tc.says))))
		})
	}
}

func TestCleanupWaitsForARestartedController(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, slowToBoot)
	const lease = 8 * time.Second
	cluster.DeployMachineAPI(lease)
	before := inventory(cluster)
	run := newCommand(t, cluster, "run", "machineset-scale", atInstance)
	var deleted time.Time
	cluster.After("delete pods", func(r clustertest.Request) {
		if strings.HasPrefix(r.Name, "machine-api-controllers") {
			deleted = time.Now()
			run.signal(os.Kill)
		}
	})
	run.run()
	cleanup := newCommand(t, cluster, "cleanup").at("cleaning up: MachineSet", func() {
		g.Expect(time.Since(deleted)).To(BeNumerically(">", lease))
	}).run()
	g.Expect(cleanup.output).To(ContainSubstring("restarted machine-api, until it is back"))
	g.Expect(cleanup.exit).To(Equal(result.ExitPassed))
	g.Expect(inventory(cluster)).To(Equal(before))
}

func TestASweepNamesTheInterruptionThatFails(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{BootTime: time.Second})
	// A daemon that starts anew on the second added host reboots that host.
	var once sync.Once
	cluster.After("delete pods", func(r clustertest.Request) {
		if strings.HasPrefix(r.Name, "machine-config-daemon") {
			once.Do(func() { cluster.Reboot(live.NodeName(4)) })
		}
	})
	ended := newCommand(t, cluster, "run", "machineset-scale", "--interrupt=sweep", "--settle=2s", "--keep-on-failure").run()

	ran := ended.scenario("machineset-scale")
	g.Expect(ran).To(failedAt(stage.Identity, live.NodeName(4), "rebooted"))
	g.Expect(ran.Name).To(HaveSuffix("[Interrupted:sweep]"))
	g.Expect(ran.Trials).To(HaveExactElements(HaveField("Result", result.Passed), HaveField("Interrupt", "machine-config-daemon@ready")))
	g.Expect(ran.Rerun).To(And(HaveSuffix("--interrupt machine-config-daemon@ready"), Not(ContainSubstring("sweep"))))
	g.Expect(ran.Message).To(ContainSubstring(ran.Rerun))
}

func TestNothingIsRestartedThatCannotBe(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	planSays := func() string { return newCommand(t, cluster, "plan", "machineset-scale", atInstance).run().output }
	g.Expect(planSays()).To(ContainSubstring("the cluster runs no machine-api"))

	cluster.DeployMachineAPI(0)
	plan := newCommand(t, cluster, "plan", "machineset-scale", "host-network-api", atInstance).run().output
	g.Expect(plan).To(And(ContainSubstring("restarts machine-api by deleting its pods"), ContainSubstring("for about 163 s"),
		ContainSubstring("host-network-api: skipped: it adds no worker of its own")))
	for _, flag := range []string{"--parallel=2", "--node=" + live.NodeName(1)} {
		g.Expect(newCommand(t, cluster, "plan", atInstance, flag).run().exit).To(Equal(result.ExitUsage), flag)
	}

	for _, pod := range clustertest.List[*corev1.Pod](cluster.Server) {
		if strings.HasPrefix(pod.Name, "machine-api-controllers") {
			clustertest.Edit(cluster.As(live.Kubelet), pod, func(pod *corev1.Pod) {
				pod.Status.Conditions[1].Status = corev1.ConditionFalse
			})
		}
	}
	g.Expect(planSays()).To(ContainSubstring("not restarted while it is unwell"))
}

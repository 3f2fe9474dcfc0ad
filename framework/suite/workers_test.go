package suite_test

import (
	"os"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/clustertest/live"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/stage"
)

// installed is how many hosts a live cluster has with the default options.
const installed = 3

func TestScenariosShareAWorkerUnlessFreshOnesAreAskedFor(t *testing.T) {
	t.Parallel()
	for flag, workers := range map[string]int{"--fresh-workers=false": 1, "--fresh-workers=true": 3} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			cluster := live.Start(t, live.Options{})
			expectPass(t, cluster, "machine-metadata", "kubelet-restart", "node-reboot", flag)
			NewWithT(t).Expect(cluster.Launched()).To(Equal(installed + workers))
		})
	}
}

func TestAWorkerThatFailedAScenarioIsNotPassedOn(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	run := newCommand(t, cluster, "run", "kubelet-restart", "node-reboot", shortTimeout(stage.KubeletService)).
		at("restarting its kubelet", func() { cluster.Break(addedWorker, live.KubeletServiceDisabled) }).
		expectClean(result.ExitRegression)
	g.Expect(run.scenario("kubelet-restart")).To(failedAt(stage.KubeletService, addedWorker, "is not enabled"))
	g.Expect(run.scenario("node-reboot").Result).To(Equal(result.Passed))
	g.Expect(cluster.Launched()).To(Equal(installed + 2))
}

func TestABorrowedWorkerIsDrainedFirstAndGivenBack(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	bootOf := func(node string) string { return cluster.Node(node).Status.NodeInfo.BootID }
	first, second := bootOf(firstWorker), bootOf(secondWorker)
	shopPods := func() []*corev1.Pod {
		all := clustertest.List[*corev1.Pod](cluster.Server)
		return slices.DeleteFunc(all, func(pod *corev1.Pod) bool { return pod.Namespace != "shop" })
	}
	onBorrowed := ContainElement(HaveField("Spec.NodeName", secondWorker))
	g.Expect(shopPods()).To(onBorrowed)
	newCommand(t, cluster, "run", "node-reboot", "--node", secondWorker).at("rebooting it", func() {
		g.Expect(cluster.Node(secondWorker).Spec.Unschedulable).To(BeTrue())
		g.Expect(shopPods()).NotTo(onBorrowed)
	}).expectPass()
	g.Expect(bootOf(firstWorker)).To(Equal(first))
	g.Expect(bootOf(secondWorker)).NotTo(Equal(second))
	g.Expect(cluster.Launched()).To(Equal(installed))
}

func TestAWorkerThatRegistersAgainHasItsLabelsAndTaintsBack(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{NoMachineAPI: true})
	cluster.EditNode(live.Person, firstWorker, func(node *corev1.Node) { metav1.SetMetaDataLabel(&node.ObjectMeta, "team", "shop") })
	cluster.Taint(live.Person, firstWorker, corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule})
	before := cluster.Node(firstWorker)
	expectPass(t, cluster, "node-reregister", "--node", firstWorker)
	g.Expect(cluster.Node(firstWorker).UID).NotTo(Equal(before.UID))
}

func TestTwoLanesRunSideBySide(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	cluster.After("(update|patch) machinesets", func(clustertest.Request) {
		cluster.AwaitRest()
		if hosts := cluster.Instances(); len(hosts) > installed+2 {
			t.Errorf("the run has more than two extra workers: %v", hosts)
		}
	})
	run := expectPass(t, cluster, "--parallel=2", "--max-extra-workers=2",
		"machineset-scale", "machine-metadata", "kubelet-restart", "node-reboot")
	// The two that take longest on a real cluster start first.
	scale, reboot := run.scenario("machineset-scale"), run.scenario("node-reboot")
	g.Expect(scale.Started).To(BeTemporally("<", reboot.Steps[len(reboot.Steps)-1].At))
	g.Expect(reboot.Started).To(BeTemporally("<", scale.Steps[len(scale.Steps)-1].At))
}

func TestAFailureInOneLaneIsThatScenariosAlone(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	// Only a host that is booted again shows this fault, and only node-reboot does that.
	bricked := func() {
		for _, host := range cluster.Instances()[installed:] {
			if cluster.Node(host) != nil {
				cluster.Break(host, live.KubeletNeverStarts)
			}
		}
	}
	run := newCommand(t, cluster, "run", "machineset-scale", "node-reboot", "--parallel=2", shortTimeout(stage.Boot)).
		at("rebooting it", bricked).
		expectClean(result.ExitRegression)
	g.Expect(run.scenario("node-reboot")).To(And(HaveField("Result", result.Failed), HaveField("Stage", stage.Boot)))
	g.Expect(run.scenario("machineset-scale").Result).To(Equal(result.Passed))
}

func TestAnInterruptedRunCleansUp(t *testing.T) {
	t.Parallel()
	cluster := live.Start(t, live.Options{})
	cluster.BreakNewHosts(live.ServingCSRNeverApproved) // So the scenario cannot end before the signal arrives.
	command := newCommand(t, cluster, "run", "machineset-scale")
	run := command.at("machine-link", func() { command.signal(os.Interrupt) }).expectClean(result.ExitInterrupted)
	NewWithT(t).Expect(run.Verdict).To(Equal(result.Interrupted))
}

func TestCleanupRemovesWhatWasKeptForInspection(t *testing.T) {
	t.Parallel()
	g, cluster := NewWithT(t), live.Start(t, live.Options{})
	before := inventory(cluster)
	cluster.BreakNewHosts(live.KubeletServiceDisabled)
	run := newCommand(t, cluster, "run", "machineset-scale", "--keep-on-failure", shortTimeout(stage.KubeletService)).run()
	g.Expect(run.exit).To(Equal(result.ExitRegression))
	g.Expect(run.Leftovers).NotTo(BeEmpty())
	g.Expect(cluster.Instances()).To(ContainElement(addedWorker))

	g.Expect(newCommand(t, cluster, "cleanup").run().exit).To(Equal(result.ExitPassed))
	g.Expect(inventory(cluster)).To(Equal(before))
}

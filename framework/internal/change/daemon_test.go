package change_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/internal/statetest"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The Node of each case says Done, as it goes on doing through a reboot.
func TestDoneCountsOnlyWhileTheDaemonRuns(t *testing.T) {
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	crashing := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	daemon := func(node int, own, proxy corev1.ContainerState) *corev1.Pod {
		pod := clustertest.Pod(state.MCONamespace, state.DaemonName+"-x7k2p", statetest.NodeName(node))
		pod.Labels = map[string]string{"k8s-app": state.DaemonName}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{
			{Name: "kube-rbac-proxy", State: proxy},
			{Name: state.DaemonName, State: own},
		}
		return pod
	}
	await := func(w *world) error {
		w.run.Timeouts[stage.MachineConfig] = time.Second
		_, err := w.run.AwaitProbed(w.t.Context(), wait.Request{
			Target: state.Named(statetest.NodeName(1)),
			Checks: check.Of(stage.MachineConfig),
		})
		return err
	}
	for name, test := range map[string]struct {
		pod  *corev1.Pod
		want OmegaMatcher
	}{
		"it runs":                {daemon(1, running, running), Succeed()},
		"only its proxy crashes": {daemon(1, running, crashing), Succeed()},
		"it crashes": {
			daemon(1, crashing, running),
			MatchError(MatchRegexp("(?s)the daemon is not running.*CrashLoopBackOff")),
		},
		"only another node has it": {
			daemon(2, running, running),
			MatchError(ContainSubstring("the node has no machine-config-daemon pod")),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.Add(test.pod)
			w.Expect(await(w)).To(test.want)
		})
	}
	t.Run("the user may not look", func(t *testing.T) {
		w := newWorld(t)
		var unchecked []string
		w.run.Unchecked = func(claim string) { unchecked = append(unchecked, claim) }
		w.Refuse("list pods")
		w.Expect(await(w)).To(Succeed())
		w.Expect(unchecked).To(ConsistOf(ContainSubstring("whether the machine-config daemon runs")))
	})
}

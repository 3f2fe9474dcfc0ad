package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// A kubelet reads its host's name only when it starts, so a name that was lost long ago shows now.
var kubeletRestart = scenario.Scenario{
	ID:      "kubelet-restart",
	Claim:   "a restarted kubelet keeps its node's identity and its running pods",
	Owner:   scenario.Kubelet,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Ready, stage.Workload, stage.Identity},
	BugSignatures: map[string][]result.Signature{
		"OCPBUGS-11997": {
			{Stage: stage.Ready, Code: "no-new-kubelet"},
			{Stage: stage.Ready, Code: "node-not-ready"},
		},
	},
	Workers:   scenario.SharesOne(scenario.SpareWorker),
	Alone:     scenario.Nothing,
	KeepsPods: true,
	Takes:     12 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("borrowing a settled worker, and starting a pod on it")
		worker := env.TakeWorker(ctx)
		canary := worker.StartPod(ctx)

		env.By("restarting its kubelet")
		before := strings.TrimSpace(worker.Read(ctx, kubeletInvocation))
		worker.RestartKubelet(ctx)
		Expect(worker.Await(ctx, newKubelet(before))).To(Succeed())
		after := strings.TrimSpace(worker.Read(ctx, kubeletInvocation))
		env.Triggered("kubelet.service on %s was invocation %s and is %s", worker.Name(), before, after)

		env.By("following it until it is healthy, with the name, UID and address that it had")
		worker.Uncordon(ctx)
		Expect(worker.Settle(ctx, check.Healthy()...)).To(Succeed())

		env.By("checking that the pod still runs the same container")
		Expect(worker.Await(ctx, survived(canary))).To(Succeed())
	},
}

// kubeletInvocation prints the ID that systemd gave to the kubelet when it last started it.
const kubeletInvocation = "systemctl show --property=InvocationID --value kubelet.service"

// newKubelet holds once a pod has seen another invocation of kubelet.service than the given one.
// Only a kubelet that serves its Node can run that pod, so the probe's silence is a finding.
func newKubelet(before string) check.Check {
	probe := check.Probe{Name: "invocation", Ask: func(ctx context.Context, access check.Access, _ state.Host) (any, error) {
		output, err := access.OnHost(ctx, kubeletInvocation)
		return strings.TrimSpace(output), err
	}}
	return check.Check{Stage: stage.Ready, Probes: []check.Probe{probe}, Judge: func(host state.Host) check.Verdict {
		switch seen := check.Finding[string](host, probe.Name); {
		case seen.Permanent:
			return check.NoFinding(seen)
		case seen.Value == "" || seen.Value == before:
			return check.NewFault("no-new-kubelet", "no new kubelet has taken over the node").
				Unmet(check.Waiting, "the kubelet did not restart, or it now has another host name", seen.Unavailable)
		}
		return check.Met()
	}}
}

// survived holds if a pod still runs the container that it ran before.
func survived(before *corev1.Pod) check.Check {
	return check.Polled(stage.Workload, "canary", podNow(before), func(_ state.Host, now *corev1.Pod) check.Verdict {
		if now == nil || now.DeletionTimestamp != nil {
			// A kubelet can end a pod's containers, but deletes no pod that nobody has asked to go.
			return podRemovedByOthers.CouldNotTest(check.Terminal, "pod "+before.Name+" was deleted")
		}
		if ran, runs := runningContainers(before), runningContainers(now); now.Status.Phase != corev1.PodRunning || ran != runs {
			return check.NewFault("pod-did-not-survive", "a running pod did not survive").
				Unmet(check.Terminal, fmt.Sprintf("pod %s is %s; it ran %s and runs %s", now.Name, now.Status.Phase, ran, runs))
		}
		return check.Met()
	})
}

func runningContainers(pod *corev1.Pod) string {
	var ids []string
	for _, status := range pod.Status.ContainerStatuses {
		if status.State.Running != nil {
			ids = append(ids, status.ContainerID)
		}
	}
	return cmp.Or(strings.Join(ids, ", "), "nothing")
}

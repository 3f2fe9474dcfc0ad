package scenarios

import (
	"context"
	"slices"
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

// drainAttempt is the longest from the start of one attempt to drain a node to the start of the next:
// the controller tries for 90 seconds, and then waits a minute.
const drainAttempt = 150 * time.Second

// An attempt to drain lists the node's pods once, so it misses a pod that arrives after somebody has uncordoned the node.
// The controller must notice the uncordon however that attempt ends, so the scenario lets one attempt fail and the next succeed.
var uncordonDuringDrain = scenario.Scenario{
	ID:      "uncordon-during-drain",
	Claim:   "a worker that is uncordoned during an update's drain is cordoned again, and does not reboot under new pods",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Drain, stage.MachineConfig, stage.Ready},
	BugSignatures: map[string][]result.Signature{
		"OCPBUGS-60537": {{Stage: stage.Drain, Code: "not-cordoned-again"}},
		"OCPBUGS-85237": {{Stage: stage.Drain, Code: "rebooted-under-new-pod"}},
	},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Needs: []scenario.Need{scenario.OwnPool(rebootsForFile), scenario.DrainedUpdates, {
		Name:        "update-budget",
		Effect:      "holds the update's drain for a few minutes with a PodDisruptionBudget",
		Permissions: []scenario.Permission{{Verbs: "create,watch,delete", Resource: "poddisruptionbudgets.policy"}},
	}},
	Takes: 22 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("starting an update of a disposable worker, whose drain a disruption budget holds up")
		pool := env.NewPool(ctx, configWithFile(rolloutFile))
		worker := env.TakeWorker(ctx)
		Expect(pool.AwaitRendered(ctx)).To(Succeed())
		protected := worker.StartPod(ctx)
		budget := protect(ctx, env, worker, protected)
		update := pool.Follow(ctx, worker)
		pool.Join(ctx, worker)
		Expect(update.AwaitAssigned(ctx)).To(Succeed())
		waits := waitsForBudget(protected, update.Boot)
		Expect(worker.Await(ctx, waits, cordonedAndEvicting(update.Canary))).To(Succeed())

		env.By("uncordoning the worker, starting a pod on it, and letting that attempt to drain it fail")
		first := uncordonAndStartPod(ctx, env, worker)
		env.Triggered("%s was uncordoned during its drain, and took pod %s", worker.Name(), first.Name)
		Expect(worker.Await(ctx, waits, patientUntil(env.Now().Add(drainAttempt), cordonedAgain()))).To(Succeed())
		Expect(worker.Await(ctx, waits, cordonedAndEvicting(first))).To(Succeed())

		env.By("uncordoning it again, starting another pod, and deleting the budget so that this attempt succeeds")
		second := uncordonAndStartPod(ctx, env, worker)
		env.Delete(ctx, budget)
		Expect(worker.Await(ctx, notRebootedUnder(second, update.Boot), check.WhilePodsEnd(check.NewBoot(update.Boot)))).To(Succeed())

		env.By("following the worker until it is healthy and its pool has settled")
		Expect(update.Await(ctx)).To(Succeed())
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	},
}

// uncordonAndStartPod does what an administrator and then the scheduler would.
func uncordonAndStartPod(ctx context.Context, env *scenario.Env, worker *scenario.Worker) *corev1.Pod {
	node := worker.Node()
	env.Patch(ctx, node, func() { node.Spec.Unschedulable = false })
	return worker.StartPod(ctx)
}

// waitsForBudget holds while the update has neither removed the protected pod nor rebooted under it.
func waitsForBudget(protected *corev1.Pod, boot string) check.Check {
	return check.Polled(stage.Drain, "protected", scenario.PodNow(protected), func(host state.Host, pod *corev1.Pod) check.Verdict {
		switch {
		case pod == nil || pod.DeletionTimestamp != nil:
			return check.IgnoredBudget.Unmet(check.Terminal, "pod "+protected.Name)
		case hasRebooted(host, boot):
			return check.NewFault("rebooted-under-protected-pod", "the node rebooted while a disruption budget held its drain").
				Unmet(check.Terminal, "pod "+protected.Name)
		}
		return silent
	})
}

// cordonedAndEvicting holds once the node is cordoned and a pod has been asked to leave.
// That shows an attempt to drain which has listed the node's pods.
func cordonedAndEvicting(pod *corev1.Pod) check.Check {
	return whileDraining([]*corev1.Pod{pod}, func(host state.Host, staying []string) check.Verdict {
		switch {
		case host.Node == nil || slices.Contains(staying, pod.Name):
			return podLeftByDrain.Unmet(check.Waiting, "pod "+pod.Name)
		case !host.Node.Spec.Unschedulable:
			return check.NewFault("drained-uncordoned", "the update evicts pods from a node that is not cordoned").Unmet(check.Waiting)
		}
		return silent
	})
}

var podLeftByDrain = check.NewFault("update-drain-leaves-pod", "the update's drain has not evicted a pod that nothing protects")

func cordonedAgain() check.Check {
	return check.Check{Stage: stage.Drain, Judge: check.OnNode(func(host state.Host) check.Verdict {
		if !host.Node.Spec.Unschedulable {
			return check.NewFault("not-cordoned-again", "the node was uncordoned during its drain, and has not been cordoned again").
				Unmet(check.Waiting, "desiredDrain is "+host.Node.Annotations[state.DesiredDrain])
		}
		if by := state.CordonedBy(host.Node); by.IsStranger() {
			return check.CordonedByOthers.CouldNotTest(check.Terminal, host.Name+" was cordoned with "+string(by))
		}
		return check.Met()
	})}
}

// notRebootedUnder guards a wait for a new boot. It fails if the node has rebooted with the pod still on it.
func notRebootedUnder(pod *corev1.Pod, boot string) check.Check {
	type look struct{ rebooted, there bool }
	// The host is as it was before the pod is read, so a pod that is found has outlasted that boot.
	read := func(ctx context.Context, access check.Access, host state.Host) (look, error) {
		now, err := scenario.PodNow(pod)(ctx, access, host)
		return look{hasRebooted(host, boot), now != nil}, err
	}
	return check.Polled(stage.Drain, "newcomer", read, func(host state.Host, seen look) check.Verdict {
		switch {
		case !seen.there:
			return check.Met()
		case seen.rebooted:
			return check.NewFault("rebooted-under-new-pod", "the node rebooted under a pod that it took while it was uncordoned").
				Unmet(check.Terminal, "pod "+pod.Name+" was not evicted")
		case host.Node != nil && !hasRebooted(host, boot) && countsAsDrained(host.Node):
			return silent // The time until the reboot is the boot stage's.
		}
		return podLeftByDrain.Unmet(check.Waiting, "pod "+pod.Name)
	})
}

func countsAsDrained(node *corev1.Node) bool {
	return strings.HasPrefix(node.Annotations[state.MCOPrefix+"lastAppliedDrain"], "drain-")
}

func hasRebooted(host state.Host, boot string) bool {
	return host.Node != nil && host.Node.Status.NodeInfo.BootID != boot
}

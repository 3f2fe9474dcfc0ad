package scenarios

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// Operators such as etcd's hold a Machine with a hook while they move its data, and applications
// rely on their budgets. A deletion must wait for both, and must go on once they are lifted.
var drainRespectsBudget = scenario.Scenario{
	ID:      "drain-respects-budget",
	Claim:   "a lifecycle hook and a disruption budget hold a Machine's drain until released",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Drain},
	Workers: scenario.SpendsOne(scenario.DisposableMachine),
	Alone:   scenario.Nothing,
	Needs: []scenario.Need{{
		Name:        "disruption-budget",
		Effect:      "holds the drain with a lifecycle hook and a PodDisruptionBudget",
		Permissions: []scenario.Permission{{Verbs: "create,watch,delete", Resource: "poddisruptionbudgets.policy"}},
	}},
	Takes: 15 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("running two pods on a disposable worker, one of them under a budget that allows no eviction")
		worker := env.TakeWorker(ctx)
		protected, free := worker.StartPod(ctx), worker.StartPod(ctx)
		budget := protect(ctx, env, worker, protected)

		env.By("deleting its Machine under a pre-drain hook")
		machine := worker.Machine()
		hooks := &machine.Spec.LifecycleHooks
		env.Patch(ctx, machine, func() { hooks.PreDrain = append(hooks.PreDrain, holdDrain) })
		stopAssuming := assumeKept(env, worker, stage.Drain, "added a pre-drain hook to", func(now *machinev1.Machine) bool {
			return slices.Contains(now.Spec.LifecycleHooks.PreDrain, holdDrain)
		})
		worker.MachineSet().ScaleDown(ctx)
		env.Triggered("Machine %s was deleted under a hook, with a budget on pod %s", machine.Name, protected.Name)
		Expect(worker.Settle(ctx, heldByHook(machine.Name, free))).To(Succeed())

		env.By("releasing the hook")
		stopAssuming()
		env.Patch(ctx, machine, func() {
			hooks.PreDrain = slices.DeleteFunc(hooks.PreDrain, func(hook machinev1.LifecycleHook) bool { return hook == holdDrain })
		})
		Expect(worker.Settle(ctx, heldByBudget(machine.Name, protected, free))).To(Succeed())

		env.By("deleting the budget")
		env.Delete(ctx, budget)
		Expect(awaitEvicted(ctx, worker, protected)).To(Succeed())
		Expect(worker.AwaitRemoved(ctx)).To(Succeed())
	},
}

// holdDrain has the suite as its owner, so cleanup releases it if the scenario does not.
var holdDrain = machinev1.LifecycleHook{Name: "HoldDrain", Owner: state.Domain}

// protect gives a pod a disruption budget that allows no eviction, and returns once the budget's controller has counted the pod.
func protect(ctx context.Context, env *scenario.Env, worker *scenario.Worker, pod *corev1.Pod) *policyv1.PodDisruptionBudget {
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			MinAvailable: new(intstr.FromInt32(1)),
			Selector:     &metav1.LabelSelector{MatchLabels: map[string]string{scenario.PodLabel: pod.Name}},
		},
	}
	env.Create(ctx, budget)
	env.AssumeUnchanged(budget, stage.Drain)

	read := func(ctx context.Context, access check.Access, _ state.Host) (*policyv1.PodDisruptionBudget, error) {
		return access.Kube.PolicyV1().PodDisruptionBudgets(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	}
	counted := check.Polled(stage.Workload, "budget", read, func(_ state.Host, now *policyv1.PodDisruptionBudget) check.Verdict {
		if now.Status.CurrentHealthy != 1 || now.Status.DisruptionsAllowed != 0 {
			return check.NewFault("budget-does-not-cover-pod", "the disruption budget does not cover the pod").Unmet(check.Waiting)
		}
		return check.Met()
	})
	env.Must("give the pod a disruption budget", worker.Await(ctx, counted))
	return budget
}

func isPastDrain(machine *machinev1.Machine) bool {
	return machine == nil || state.MachineCondition(machine, machinev1.MachineDrained).Status == corev1.ConditionTrue
}

// heldByHook holds while a deleted Machine waits for a pre-drain hook, with its node and the pod untouched.
func heldByHook(name string, pod *corev1.Pod) check.Check {
	return whileDraining([]*corev1.Pod{pod}, func(host state.Host, staying []string) check.Verdict {
		machine, evicted := host.Cluster.Machines[name], "nothing"
		if !slices.Contains(staying, pod.Name) {
			evicted = pod.Name
		}
		switch {
		case isPastDrain(machine) || host.Node == nil || (host.Node.Spec.Unschedulable && !host.CordonedBy().IsStranger()):
			return check.NewFault("drain-ignored-hook", "the drain began in spite of a pre-drain hook").
				Unmet(check.Terminal, "Machine "+name+" did not wait", "evicted so far: "+evicted)
		case evicted == pod.Name:
			// A drain cordons first. This is not terminal, as the news of the cordon may come after the news of the pod.
			return podRemovedByOthers.CouldNotTest(check.Blocked,
				"pod "+pod.Name+" has gone, and the machine controller has not cordoned the node")
		case state.Phase(machine) != machinev1.PhaseDeleting ||
			state.MachineCondition(machine, machinev1.MachineDrainable).Status != corev1.ConditionFalse:
			return check.NewFault("pre-drain-hook-not-reported", "its Machine does not say that a hook holds its deletion").
				Unmet(check.Waiting, fmt.Sprintf("Machine %s is %s", name, state.Phase(machine)))
		}
		return check.Met()
	})
}

// heldByBudget holds while a drain has evicted the free pod and not the protected one.
// The free pod shows that evictions are being tried, which the Machine's status does not.
func heldByBudget(machine string, protected, free *corev1.Pod) check.Check {
	return whileDraining([]*corev1.Pod{protected, free}, func(host state.Host, staying []string) check.Verdict {
		switch {
		case !slices.Contains(staying, protected.Name):
			return check.IgnoredBudget.Unmet(check.Terminal, "pod "+protected.Name)
		case isPastDrain(host.Cluster.Machines[machine]):
			return check.NewFault("drain-left-protected-pod", "the drain ended with a protected pod still on the node").
				Unmet(check.Terminal, "pod "+protected.Name)
		case slices.Contains(staying, free.Name):
			return check.NewFault("unprotected-pod-not-evicted", "the drain has not evicted a pod that nothing protects").
				Unmet(check.Waiting, free.Name)
		}
		return check.Met()
	})
}

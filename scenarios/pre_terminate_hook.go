package scenarios

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// An operator holds a drained Machine with this hook while it copies logs or detaches storage from the host.
var preTerminateHook = scenario.Scenario{
	ID:      "pre-terminate-hook",
	Claim:   "a pre-terminate hook keeps a drained Machine's instance until it is lifted",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Removed, stage.Drain},
	Workers: scenario.SpendsOne(scenario.DisposableMachine),
	Alone:   scenario.Nothing,
	Needs:   []scenario.Need{{Name: "lifecycle-hook", Effect: "holds the instance of a deleted Machine with a lifecycle hook"}},
	Takes:   14 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("deleting the Machine of a disposable worker under a pre-terminate hook")
		worker := env.TakeWorker(ctx)
		pod, machine := worker.StartPod(ctx), worker.Machine()
		hooks := &machine.Spec.LifecycleHooks
		env.Patch(ctx, machine, func() { hooks.PreTerminate = append(hooks.PreTerminate, holdInstance) })
		stopAssuming := assumeKept(env, worker, stage.Removed, "added a pre-terminate hook to", func(now *machinev1.Machine) bool {
			return slices.Contains(now.Spec.LifecycleHooks.PreTerminate, holdInstance)
		})
		worker.MachineSet().ScaleDown(ctx)
		env.Triggered("Machine %s was deleted under a pre-terminate hook", machine.Name)

		env.By("checking that it is drained, and that its host keeps running")
		Expect(awaitEvicted(ctx, worker, pod)).To(Succeed())
		Expect(worker.Settle(ctx, keepsInstance(machine.Name))).To(Succeed())
		// A Node stays Ready for most of a minute after its host has gone. A pod that runs shows that the host is there.
		Expect(worker.Await(ctx, keepsInstance(machine.Name), hostAnswers())).To(Succeed())

		env.By("lifting the hook")
		stopAssuming()
		env.Patch(ctx, machine, func() {
			isOurs := func(hook machinev1.LifecycleHook) bool { return hook == holdInstance }
			hooks.PreTerminate = slices.DeleteFunc(hooks.PreTerminate, isOurs)
		})
		Expect(worker.AwaitRemoved(ctx)).To(Succeed())
	},
}

// holdInstance has the suite as its owner, so cleanup releases it if the scenario does not.
var holdInstance = machinev1.LifecycleHook{Name: "HoldInstance", Owner: state.Domain}

// keepsInstance holds while a deleted Machine says that a hook holds it, and its Node is Ready.
func keepsInstance(name string) check.Check {
	return check.Check{Stage: stage.Removed, Judge: func(host state.Host) check.Verdict {
		switch machine := host.Cluster.Machines[name]; {
		case machine == nil || host.Node == nil || !state.IsReady(host.Node):
			return check.NewFault("pre-terminate-hook-ignored", "the instance was removed in spite of a pre-terminate hook").
				Unmet(check.Terminal, "Machine "+name+" did not wait")
		case state.MachineCondition(machine, machinev1.MachineTerminable).Status != corev1.ConditionFalse:
			return check.NewFault("pre-terminate-hook-not-reported", "its Machine does not say that a hook holds its instance").
				Unmet(check.Waiting, "Machine "+name)
		}
		return silent
	}}
}

func hostAnswers() check.Check {
	run := func(ctx context.Context, access check.Access, _ state.Host) (string, error) {
		return access.OnHost(ctx, "true")
	}
	return check.Polled(stage.Removed, "host", run, func(state.Host, string) check.Verdict { return silent })
}

package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// A cloud goes on listing a terminated instance for a while. An actuator that counts it as
// existing leaves the Machine stuck, where neither an administrator nor a health check sees a failure.
var instanceTerminated = scenario.Scenario{
	ID:      "instance-terminated",
	Claim:   "a Machine whose instance is removed at the provider turns Failed",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Instance},
	BugSignatures: map[string][]result.Signature{
		"OCPBUGS-15255": {{Code: "lost-instance-unnoticed"}},
	},
	Workers: scenario.SpendsOne(scenario.DisposableMachine),
	Alone:   scenario.Nothing,
	Needs:   []scenario.Need{scenario.InstanceTermination},
	Takes:   20 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("removing a disposable worker's instance behind the Machine API's back")
		worker := env.TakeWorker(ctx)
		machine := worker.Machine().Name
		instance := worker.Terminate(ctx)
		env.Triggered("instance %s of Machine %s is gone", instance, machine)

		env.By("waiting for its Machine to fail and say why")
		Expect(worker.Await(ctx, failedForLostInstance(machine))).To(Succeed())
		observeFailure(env, worker.Machine())

		env.By("deleting the Failed Machine")
		worker.MachineSet().ScaleDown(ctx)
		Expect(worker.AwaitRemoved(ctx)).To(Succeed())
	},
}

// failedForLostInstance can take the machine controller's ten-minute resync to hold, which the instance stage's timeout allows for.
func failedForLostInstance(machine string) check.Check {
	return check.Check{Stage: stage.Instance, Judge: func(host state.Host) check.Verdict {
		unnoticed := check.NewFault("lost-instance-unnoticed", "its instance is gone, yet its Machine has not failed")
		return failedWithMessage(host.Cluster.Machines[machine], unnoticed)
	}}
}

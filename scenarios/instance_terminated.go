package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// A cloud goes on listing a terminated instance for a while. An actuator that counts it as
// existing leaves the Machine stuck, where neither an administrator nor a health check sees a failure.
var instanceTerminated = spec.Scenario{
	ID:      "instance-terminated",
	Claim:   "a Machine whose instance is removed at the provider turns Failed",
	Owner:   spec.CloudCompute,
	Impact:  spec.DisruptsNode,
	Bugs:    []string{"OCPBUGS-15255"},
	FailsAt: []stage.Stage{stage.Instance},
	Needs:   []spec.Need{spec.DisposableMachine, spec.InstanceTermination},
	Workers: spec.SpendsOne,
	Takes:   20 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("removing a disposable worker's instance behind the Machine API's back")
		worker := env.DisposableWorker(ctx)
		env.Triggered("instance %s of Machine %s is gone", worker.TerminateInstance(ctx), worker.Name)

		By("waiting for its Machine to fail and say why")
		Expect(worker.AwaitFailedForLostInstance(ctx)).To(Succeed())

		By("deleting the Failed Machine")
		worker.Clone.ScaleDown(ctx)
		Expect(worker.AwaitRemoved(ctx)).To(Succeed())
	},
}

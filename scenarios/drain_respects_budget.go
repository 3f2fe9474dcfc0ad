package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// Operators such as etcd's hold a Machine with a hook while they move its data, and applications
// rely on their budgets. A deletion must wait for both, and must go on once they are lifted.
var drainRespectsBudget = spec.Scenario{
	ID:      "drain-respects-budget",
	Claim:   "a lifecycle hook and a disruption budget hold a Machine's drain until released",
	Owner:   spec.CloudCompute,
	Impact:  spec.DisruptsNode,
	FailsAt: []stage.Stage{stage.Drain},
	Needs:   []spec.Need{spec.DisposableMachine, spec.DisruptionBudget},
	Workers: spec.SpendsOne,
	Takes:   15 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("running two pods on a disposable worker, one of them under a budget that allows no eviction")
		worker := env.DisposableWorker(ctx)
		protected, free := worker.StartPod(ctx), worker.StartPod(ctx)
		deleteBudget := env.Protect(ctx, protected)

		By("deleting its Machine under a pre-drain hook")
		releaseHook := worker.AddPreDrainHook(ctx)
		worker.Clone.ScaleDown(ctx)
		env.Triggered("Machine %s was deleted under a hook, with a budget on pod %s", worker.Name, protected.Name)
		Expect(worker.AwaitHeldByHook(ctx, free)).To(Succeed())

		By("releasing the hook")
		releaseHook()
		Expect(worker.AwaitHeldByBudget(ctx, protected, free)).To(Succeed())

		By("deleting the budget")
		deleteBudget()
		Expect(worker.AwaitEvicted(ctx, protected)).To(Succeed())
		Expect(worker.AwaitRemoved(ctx)).To(Succeed())
	},
}

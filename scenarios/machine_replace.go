package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// An actuator that takes a lagging read for the truth launches a second instance for a Machine,
// and removes only one. Nothing in the cluster shows the other, so the provider is asked.
var machineReplace = spec.Scenario{
	ID:         "machine-replace",
	Claim:      "a deleted Machine is drained and replaced, with no instance leaked",
	Owner:      spec.CloudCompute,
	Impact:     spec.DisruptsNode,
	Bugs:       []string{"2025767"},
	FailsAt:    []stage.Stage{stage.Drain, stage.Removed},
	BugShowsAt: map[string]stage.Stage{"2025767": stage.Removed},
	Needs:      []spec.Need{spec.DisposableMachine},
	Workers:    spec.ReplacesOne,
	Takes:      20 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("running a pod on a disposable worker")
		old := env.DisposableWorker(ctx)
		pod := old.StartPod(ctx)

		By("deleting its Machine")
		old.Delete(ctx)
		env.Triggered("Machine %s was deleted with pod %s on its node", old.Name, pod.Name)
		Expect(old.AwaitEvicted(ctx, pod)).To(Succeed())
		Expect(old.AwaitRemoved(ctx)).To(Succeed())

		By("following its replacement until it is healthy")
		replacement, err := old.Clone.Replacement(ctx)
		Expect(err).To(Succeed())
		Expect(env.Nodes.Await(ctx, replacement, spec.Healthy...)).To(Succeed())
		Expect(env.AwaitApprovals(ctx, replacement)).To(Succeed())
	},
}

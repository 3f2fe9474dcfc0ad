package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// Machines have stayed Deleting for ever on both counts: a missing Node was taken for an error,
// and the drain waited for a dead kubelet to confirm that its pods had ended.
var machineDeleteLostNode = spec.Scenario{
	ID:         "machine-delete-lost-node",
	Claim:      "a Machine is deleted even if its Node is gone or its kubelet is dead",
	Owner:      spec.CloudCompute,
	Impact:     spec.DisruptsNode,
	Bugs:       []string{"1733474", "1977369"},
	FailsAt:    []stage.Stage{stage.Drain, stage.Removed},
	BugShowsAt: map[string]stage.Stage{"1733474": stage.Drain, "1977369": stage.Removed},
	Needs:      []spec.Need{spec.DisposableMachine},
	Workers:    spec.SpendsTwo,
	Takes:      25 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("deleting a disposable worker's Node, and then its Machine")
		orphaned := env.DisposableWorker(ctx)
		orphaned.DeleteNode(ctx)
		orphaned.Clone.ScaleDown(ctx)
		env.Triggered("Machine %s was deleted after its Node", orphaned.Name)
		Expect(orphaned.AwaitRemoved(ctx)).To(Succeed())

		By("stopping the kubelet of another, under a pod with a long grace period")
		dead := env.DisposableWorker(ctx)
		dead.StartPod(ctx)
		dead.KillKubelet(ctx)

		By("deleting its Machine")
		dead.Clone.ScaleDown(ctx)
		env.Triggered("Machine %s was deleted after its Node, and %s while its node was unreachable", orphaned.Name, dead.Name)
		Expect(dead.AwaitRemoved(ctx)).To(Succeed())
	},
}

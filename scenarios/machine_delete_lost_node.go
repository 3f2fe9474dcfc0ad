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

// Machines have stayed Deleting for ever on both counts: a missing Node was taken for an error,
// and the drain waited for a dead kubelet to confirm that its pods had ended.
var machineDeleteLostNode = scenario.Scenario{
	ID:      "machine-delete-lost-node",
	Claim:   "a Machine is deleted even if its Node is gone or its kubelet is dead",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Drain, stage.Removed},
	BugSignatures: map[string][]result.Signature{
		"1733474": {{Stage: stage.Drain, Code: "drain-of-unready-node-stuck", LikelyCode: "no-kubelet-to-end-pod"}},
		"1977369": {{Stage: stage.Removed, Code: "machine-still-there", LikelyCode: "deletion-needs-node"}},
	},
	Workers: scenario.Workers{From: scenario.DisposableMachine, AtOnce: 1, Takes: 2, Sets: scenario.OneEach},
	Alone:   scenario.Nothing,
	Takes:   25 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("deleting a disposable worker's Node, and then its Machine")
		orphaned := env.TakeWorker(ctx)
		orphaned.DeleteNode(ctx)
		env.Must("delete the Node", env.Await(ctx, state.Named(orphaned.Name()), nodeIsGone))
		orphaned.MachineSet().ScaleDown(ctx)
		env.Triggered("Machine %s was deleted after its Node", orphaned.Machine().Name)
		Expect(orphaned.AwaitRemoved(ctx)).To(Succeed())

		env.By("stopping the kubelet of another, under a pod with a long grace period")
		dead := env.TakeWorker(ctx)
		dead.StartPod(ctx)
		dead.StopKubelet(ctx)

		env.By("deleting its Machine")
		dead.MachineSet().ScaleDown(ctx)
		env.Triggered("Machine %s was deleted after its Node, and %s while its node was unreachable",
			orphaned.Machine().Name, dead.Machine().Name)
		Expect(dead.AwaitRemoved(ctx)).To(Succeed())
	},
}

var nodeIsGone = check.Check{Stage: stage.Removed, Judge: func(host state.Host) check.Verdict {
	if host.Node != nil {
		return check.NodeStillThere.Unmet(check.Waiting)
	}
	return check.Verdict{Status: check.NotApplicable} // This is not the removal that the reports are about.
}}

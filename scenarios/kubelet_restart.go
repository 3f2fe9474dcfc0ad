package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// A kubelet reads its host's name only when it starts, so a name that was lost long ago shows now.
var kubeletRestart = spec.Scenario{
	ID:         "kubelet-restart",
	Claim:      "a restarted kubelet keeps its node's identity and its running pods",
	Owner:      spec.Kubelet,
	Impact:     spec.DisruptsNode,
	Bugs:       []string{"OCPBUGS-11997"},
	FailsAt:    []stage.Stage{stage.Ready, stage.Workload, stage.Identity},
	BugShowsAt: map[string]stage.Stage{"OCPBUGS-11997": stage.Ready},
	Needs:      []spec.Need{spec.SpareWorker},
	Workers:    spec.SharesOne,
	Takes:      12 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("borrowing a settled worker, and starting a pod on it")
		worker := env.BorrowWorker(ctx)
		host := env.Host(worker)
		witness := host.StartWitness(ctx)

		By("restarting its kubelet")
		before, after, err := host.RestartKubelet(ctx)
		Expect(err).To(Succeed())
		env.Triggered("kubelet.service on %s was invocation %s and is %s", worker.Name, before, after)

		By("following it until it is healthy, with the name, UID and address that it had")
		env.Nodes.Uncordon(ctx, worker)
		Expect(env.Nodes.Await(ctx, node.Existing(worker), spec.Healthy...)).To(Succeed())

		By("checking that the pod still runs the same container")
		Expect(witness.Survived(ctx)).To(Succeed())
	},
}

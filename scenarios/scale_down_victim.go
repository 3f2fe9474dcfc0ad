package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// The autoscaler relies on the delete annotation to beat the delete policy, so the annotated
// Machine here is the one that the policy would keep.
var scaleDownVictim = spec.Scenario{
	ID:      "scale-down-victim",
	Claim:   "a scale-down removes the annotated or unjoined Machine, and no other",
	Owner:   spec.CloudCompute,
	Impact:  spec.DisruptsNode,
	Bugs:    []string{"OCPBUGS-42388", "1903733"},
	FailsAt: []stage.Stage{stage.Removed},
	Needs:   []spec.Need{spec.DisposableMachine, spec.TwoMachines},
	Workers: spec.SpendsOneOfTwo,
	Takes:   25 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("taking two disposable workers of one MachineSet, made one after the other")
		older := env.DisposableWorker(ctx)
		clone := older.Clone
		newer := clone.AddWorker(ctx)

		By("annotating the newer, and scaling down under the policy Oldest")
		clone.SetDeletePolicy(ctx, machinev1.OldestMachineSetDeletePolicy)
		newer.MarkForDeletion(ctx)
		clone.ScaleDown(ctx)
		env.Triggered("the set was scaled down with %s annotated", newer.Name)
		Expect(newer.AwaitChosen(ctx, older)).To(Succeed())
		Expect(newer.AwaitRemoved(ctx)).To(Succeed())

		By("scaling up, and down again under the default policy before the new host has joined")
		clone.SetDeletePolicy(ctx, machinev1.RandomMachineSetDeletePolicy)
		unjoined := clone.ScaleDownWhileJoining(ctx)
		env.Triggered("the set was scaled down with %s annotated, and again while %s had no Node", newer.Name, unjoined.Name)
		Expect(unjoined.AwaitChosen(ctx, older)).To(Succeed())
		Expect(unjoined.AwaitRemoved(ctx)).To(Succeed())

		By("checking that the older worker was left alone")
		Expect(older.AwaitSpared(ctx)).To(Succeed())
	},
}

package scenarios

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// Removing one node has broken the service network of the others. The check of the bystanders,
// which follows every disruptive scenario, is what catches that.
var machineSetScale = spec.Scenario{
	ID:      "machineset-scale",
	Claim:   "a MachineSet scales up and down without harm to other nodes",
	Owner:   spec.CloudCompute,
	Impact:  spec.AddsNode,
	Bugs:    []string{"1883513", "1822200", "1853584", "OCPBUGS-11225", "OCPBUGS-36871", "OCPBUGS-45306", "2084450", "1952282", "OCPBUGS-121194"},
	FailsAt: slices.Concat(spec.Healthy, []stage.Stage{stage.Removed}),
	BugShowsAt: map[string]stage.Stage{
		"1883513":        stage.ServiceNetwork,
		"1822200":        stage.ClientCSR,
		"1853584":        stage.ClientCSR,
		"OCPBUGS-11225":  stage.ClientCSR,
		"OCPBUGS-36871":  stage.ClientCSR,
		"OCPBUGS-45306":  stage.ClientCSR,
		"2084450":        stage.CloudProvider,
		"1952282":        stage.ServingCSR,
		"OCPBUGS-121194": stage.ServingCSR,
	},
	Needs:   []spec.Need{spec.MachineSet},
	Workers: spec.AddsOne,
	Takes:   12 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("scaling a clone of a MachineSet up by one")
		worker, err := env.CloneMachineSet(ctx).ScaleUp(ctx)
		Expect(err).To(Succeed())
		Expect(env.Nodes.Await(ctx, worker, spec.Healthy...)).To(Succeed())
		Expect(env.AwaitApprovals(ctx, worker)).To(Succeed())
		name := env.Name(worker)

		By("scaling it down again")
		Expect(env.Remove(ctx, worker)).To(Succeed())
		env.Triggered("Node %s joined and was deleted", name)
	},
}

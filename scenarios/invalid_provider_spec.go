package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/spec"
)

// An actuator that retries a permanent error leaves the Machine Provisioning for ever, with the
// reason only in its log.
var invalidProviderSpec = spec.Scenario{
	ID:      "invalid-provider-spec",
	Claim:   "a bad provider spec is refused, or its Machine fails with a message and can be deleted",
	Owner:   spec.CloudCompute,
	Impact:  spec.AddsNode,
	Bugs:    []string{"1833256", "OCPBUGS-1871"},
	FailsAt: []stage.Stage{stage.Instance},
	Needs:   []spec.Need{spec.DisposableMachine, spec.SpoilableSpec},
	Workers: spec.AddsOne,
	Takes:   3 * time.Minute,
	Run: func(ctx context.Context, env *spec.Env) {
		By("making a clone of a MachineSet ask for something that the provider does not have")
		clone := env.CloneMachineSet(ctx)
		field, refusal := clone.Spoil(ctx)
		if refusal != "" {
			env.Triggered("the API refused an invalid %s: %s", field, refusal)
			return
		}

		By("scaling it up, and waiting for its Machine to fail and say why")
		machine := clone.AddMachine(ctx)
		env.Triggered("Machine %s has an invalid %s", machine.Name, field)
		Expect(machine.AwaitFailedForBadSpec(ctx)).To(Succeed())

		By("deleting the Failed Machine")
		clone.ScaleDown(ctx)
		Expect(machine.AwaitRemoved(ctx)).To(Succeed())
	},
}

package scenarios

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// An actuator that retries a permanent error leaves the Machine Provisioning for ever, with the
// reason only in its log.
var invalidProviderSpec = scenario.Scenario{
	ID:      "invalid-provider-spec",
	Claim:   "a bad provider spec is refused, or its Machine fails with a message and can be deleted",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.AddsNode,
	FailsAt: []stage.Stage{stage.Instance},
	BugSignatures: map[string][]result.Signature{
		"1833256":      {{Code: "invalid-spec-unnoticed"}},
		"OCPBUGS-1871": {{Code: "invalid-spec-unnoticed"}},
	},
	Workers: scenario.AddsOne(scenario.DisposableMachine),
	Alone:   scenario.Nothing,
	Needs: []scenario.Need{scenario.MachineAPI("fails no Machine for a bad template: its providers keep trying"), {
		Name:      "spoilable-spec",
		Effect:    "gives the clone a provider spec that cannot make an instance",
		Capable:   scenario.Has[platform.SpecSpoiler],
		Platforms: []string{"aws", "azure", "vsphere"},
	}},
	Takes: 3 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("making a clone of a MachineSet ask for something that the provider does not have")
		set := env.CloneMachineSet(ctx)
		// A health check would delete each Failed Machine at once, and the MachineSet would make the next.
		set.PauseHealthChecks(ctx)
		field, refusal := breakProviderSpec(ctx, env, set.Object(ctx))
		if refusal != "" { // The clone itself was accepted, so the refusal is about that field.
			env.Triggered("the API refused an invalid %s: %s", field, refusal)
			return
		}

		env.By("scaling it up, and waiting for its Machine to fail and say why")
		worker, err := set.ScaleUp(ctx)
		env.Must("add a Machine", err)
		machine := worker.Machine().Name
		env.Triggered("Machine %s has an invalid %s", machine, field)
		Expect(worker.Await(ctx, failedForBadSpec(machine))).To(Succeed())
		observeFailure(env, worker.Machine())

		env.By("deleting the Failed Machine")
		set.ScaleDown(ctx)
		Expect(worker.AwaitRemoved(ctx)).To(Succeed())
	},
}

// breakProviderSpec gives an empty MachineSet a provider spec that cannot work.
// It returns the field that it changed, and the API's refusal if there is one.
func breakProviderSpec(ctx context.Context, env *scenario.Env, set *machinev1.MachineSet) (field, refusal string) {
	sound := set.Spec.Template.Spec.ProviderSpec.Value.Raw
	broken, field, err := env.Adapter().(platform.SpecSpoiler).SpoilProviderSpec(sound)
	env.Must("spoil the provider spec", err)
	refusal = env.TryPatch(ctx, set, func() { set.Spec.Template.Spec.ProviderSpec.Value.Raw = broken })

	// Boot-image management rewrites the provider specs of MachineSets, and may repair this one.
	env.Assume(scenario.Premise{
		Code:   "spec-changed-by-others",
		Act:    "somebody else changed the provider spec under test",
		Stages: []stage.Stage{stage.Instance},
		Evidence: func(_ context.Context, failed state.Host) (string, error) {
			if failed.Machine == nil {
				return "", nil
			}
			return repairedField(failed.Machine, sound, broken)
		},
	})
	return field, refusal
}

// repairedField says which of the changes from the sound spec to the broken one a Machine lacks, or returns "".
func repairedField(machine *machinev1.Machine, sound, broken []byte) (string, error) {
	var was, wanted, is map[string]any
	err := errors.Join(
		json.Unmarshal(sound, &was),
		json.Unmarshal(broken, &wanted),
		json.Unmarshal(machine.Spec.ProviderSpec.Value.Raw, &is),
	)
	if err != nil {
		return "", fmt.Errorf("reading the provider spec of Machine %s: %w", machine.Name, err)
	}
	for field, value := range wanted {
		if !reflect.DeepEqual(value, was[field]) && !reflect.DeepEqual(value, is[field]) {
			return fmt.Sprintf("Machine %s does not have the invalid %s", machine.Name, field), nil
		}
	}
	return "", nil
}

// failedForBadSpec holds once a Machine whose provider spec cannot work is Failed, and says why.
func failedForBadSpec(name string) check.Check {
	return check.Check{Stage: stage.Instance, Judge: func(host state.Host) check.Verdict {
		machine := host.Cluster.Machines[name]
		if machine != nil {
			if phase := state.Phase(machine); phase == machinev1.PhaseProvisioned || phase == machinev1.PhaseRunning {
				return check.NewFault("invalid-spec-got-instance", "a Machine with an invalid provider spec was given an instance").
					Unmet(check.Terminal, fmt.Sprintf("Machine %s is %s", name, phase))
			}
			// Failing for lack of room says nothing about the spec.
			if v := check.Judge(stage.Instance, state.Host{Cluster: host.Cluster, MachineName: name, Machine: machine}); v.Inconclusive {
				return v
			}
		}
		unnoticed := check.NewFault("invalid-spec-unnoticed", "a Machine with an invalid provider spec has not failed")
		return failedWithMessage(machine, unnoticed)
	}}
}

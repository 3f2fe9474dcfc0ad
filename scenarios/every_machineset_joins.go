package scenarios

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
)

// A set with no replicas is tried too: nobody knows whether it works until it is needed.
var everyMachineSetJoins = scenario.Scenario{
	ID:        "every-machineset-joins",
	Claim:     "a worker from each distinct MachineSet joins",
	Owner:     scenario.CloudCompute,
	Impact:    scenario.AddsNode,
	OnRequest: true,
	FailsAt:   append(check.HealthyStages(), stage.Removed),
	Workers:   scenario.Workers{From: scenario.NewMachine, AtOnce: 1, UpTo: 6},
	Needs:     []scenario.Need{{Name: "every-machineset", Effect: "does so for each distinct MachineSet, whatever its instances cost"}},
	Takes:     36 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		existing, err := env.MachineSets(ctx)
		env.Must("list the MachineSets", err)
		untried := distinctSets(env, existing)
		var failures []error
		// A worker that fails keeps its room until the end, so that the evidence can be collected.
		for room := env.MaxWorkers(); len(untried) > 0 && room > 0; room = env.MaxWorkers() - len(failures) {
			batch := untried[:min(room, len(untried))]
			untried = untried[len(batch):]
			env.By("adding a worker like those of " + strings.Join(batch, ", "))
			failures = append(failures, tryJoins(ctx, env, batch)...)
		}
		for _, name := range untried {
			env.Unchecked(stage.Instance,
				"whether a worker of MachineSet "+name+" joins", "the workers that failed take all of --max-extra-workers")
		}
		Expect(worst(failures)).To(Succeed())
	},
}

// distinctSets names the sets to try, and says what becomes of the others.
func distinctSets(env *scenario.Env, sets []scenario.ExistingSet) (names []string) {
	var kept []scenario.ExistingSet
	for _, set := range sets {
		twin := slices.IndexFunc(kept, func(other scenario.ExistingSet) bool { return makeSameWorkers(&set.MachineSet, &other.MachineSet) })
		switch {
		case set.WhyNotClonable != "":
			env.Unchecked(stage.Instance, "whether a worker of MachineSet "+set.Name+" joins", "it "+set.WhyNotClonable)
		case twin >= 0:
			env.Observe("MachineSet %s: makes the same workers as %s", set.Name, kept[twin].Name)
		default:
			kept, names = append(kept, set), append(names, set.Name)
		}
	}
	return names
}

// makeSameWorkers compares the provider specs, and the labels and taints of the Nodes. The API server sorts a provider spec's keys.
func makeSameWorkers(a, b *machinev1.MachineSet) bool {
	return equality.Semantic.DeepEqual(a.Spec.Template.Spec, b.Spec.Template.Spec)
}

// tryJoins boots a worker like those of each set, side by side, and records a row for each. It removes those that join.
func tryJoins(ctx context.Context, env *scenario.Env, sets []string) (failures []error) {
	workers := make([]*scenario.Worker, len(sets))
	for i, name := range sets {
		var err error
		workers[i], err = env.CloneOf(ctx, name).ScaleUp(ctx)
		Expect(err).To(Succeed())
	}
	env.Triggered("a worker was ordered from a clone of each MachineSet, the last being %s", sets[len(sets)-1])
	for i, worker := range workers {
		err := worker.Settle(ctx, check.Healthy()...)
		if err == nil {
			err = worker.AwaitApprovals(ctx)
		}
		name := worker.Name()
		if err == nil {
			err = worker.Remove(ctx)
		}
		env.Must("try every MachineSet", context.Cause(ctx))
		if err != nil {
			firstLine, _, _ := strings.Cut(err.Error(), "\n")
			env.Observe("MachineSet %s: %s: %s", sets[i], name, firstLine)
			failures = append(failures, err)
		} else {
			env.Observe("MachineSet %s: %s joined and left", sets[i], name)
		}
	}
	return failures
}

// worst returns the first regression, or else the first failure, so that one set's lack of quota hides no other set's bug.
func worst(failures []error) error {
	for _, err := range failures {
		if failure, judged := errors.AsType[*node.Failure](err); judged && !failure.Inconclusive {
			return err
		}
	}
	return cmp.Or(failures...)
}

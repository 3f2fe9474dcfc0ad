package scenarios

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// An installer writes every field, so nothing else uses the webhook's defaults, and one that has gone stale stays unnoticed.
// The webhook fills them in only when an object is created, so the clone must lack them from the start.
var minimalProviderSpec = scenario.Scenario{
	ID:      "minimal-provider-spec",
	Claim:   "a worker joins when the webhook fills in the defaults of its provider spec",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.AddsNode,
	FailsAt: []stage.Stage{stage.Instance, stage.Boot},
	Workers: scenario.AddsOne(scenario.NewMachine),
	Alone:   scenario.Nothing,
	Needs:   []scenario.Need{scenario.MachineAPI("the defaults under test are those of the Machine API's webhook"), defaultedFields},
	Takes:   12 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("cloning a MachineSet without the fields that have defaults")
		minimal, omitted, err := minimalSpecOf(ctx, env.Cluster)
		env.Must("leave the defaults out of the provider spec", err)
		set, refusal := env.TryCloneMachineSet(ctx, func(context.Context, []byte) ([]byte, error) { return minimal, nil })
		env.Triggered("the clone's provider spec lacks %s", strings.Join(omitted, ", "))
		if refusal != "" {
			failOnRefusal(ctx, env, refusal)
		}

		env.By("scaling it up, and following its worker until it is healthy")
		env.Assume(defaultSizeIsOffered)
		worker, err := set.ScaleUp(ctx)
		Expect(err).To(Succeed())
		Expect(worker.Settle(ctx, append([]check.Check{filledIn(omitted)}, check.Healthy()...)...)).To(Succeed())

		env.By("removing it")
		Expect(worker.Remove(ctx)).To(Succeed())
	},
}

var defaultedFields = scenario.Need{
	Name:      "spec-defaults",
	Effect:    "leaves the Secrets, and where it can the size and the region or network, to the webhook's defaults",
	Capable:   scenario.Has[platform.SpecMinimizer],
	Platforms: []string{"aws", "azure", "vsphere"},
	Check: func(ctx context.Context, c *scenario.Cluster) error {
		_, omitted, err := minimalSpecOf(ctx, c)
		if err == nil && len(omitted) == 0 {
			return platform.NotApplicable("none of the webhook's defaults fits the MachineSet")
		}
		return err
	},
}

var defaultSizeIsOffered = scenario.Premise{
	Code:   "default-size-not-offered",
	Act:    "the cloud does not offer the default instance size in this zone",
	Stages: []stage.Stage{stage.Instance},
	Evidence: providerSays(regexp.MustCompile(`not supported in your requested Availability Zone|` +
		`requested configuration is currently not supported|not available in (the current region|location)|not found in location`)),
}

// minimalSpecOf returns the provider spec of the run's clones without the fields that can be left to the webhook, and their paths.
func minimalSpecOf(ctx context.Context, c *scenario.Cluster) (minimal []byte, omitted []string, _ error) {
	source, err := c.SourceMachineSet(ctx)
	if err != nil {
		return nil, nil, err
	}
	existing, err := c.MachineSets(ctx)
	if err != nil {
		return nil, nil, err
	}
	architectures := sets.New[string]()
	c.Read(func(all *state.Cluster) {
		for _, node := range all.Nodes {
			architectures.Insert(node.Labels[corev1.LabelArchStable])
		}
	})
	// The default size has the control plane's architecture. The image is known to have it too only if
	// this very spec, with no patch of the user's, has made one of the cluster's nodes, and those are all alike.
	spec := rawSpec(source)
	hasMadeNode := slices.ContainsFunc(existing, func(set scenario.ExistingSet) bool {
		return set.Name == source.Name && set.Status.ReadyReplicas > 0 && bytes.Equal(rawSpec(&set.MachineSet), spec)
	})
	return c.Adapter().(platform.SpecMinimizer).MinimalProviderSpec(spec, !hasMadeNode || architectures.Len() != 1)
}

func rawSpec(set *machinev1.MachineSet) []byte { return set.Spec.Template.Spec.ProviderSpec.Value.Raw }

// failOnRefusal ends the scenario. It blames the product only if the Machine API's own webhook refused, and accepts the whole spec.
func failOnRefusal(ctx context.Context, env *scenario.Env, refusal string) {
	if !strings.Contains(refusal, `.machineset.machine.openshift.io" denied`) {
		env.Must("clone a MachineSet", errors.New(refusal))
	}
	env.CloneMachineSet(ctx)
	env.Fail("the webhook refuses a provider spec for lack of a field that it should fill in\n\n  %s", refusal)
}

// filledIn holds if a Machine's provider spec has a value at each path.
func filledIn(paths []string) check.Check {
	return check.Check{Stage: stage.Instance, Judge: func(host state.Host) check.Verdict {
		if host.Machine == nil || host.Machine.Spec.ProviderSpec.Value == nil {
			return silent
		}
		var spec map[string]any
		_ = json.Unmarshal(host.Machine.Spec.ProviderSpec.Value.Raw, &spec) // What is no object has none of the fields.
		empty := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			value, _, _ := unstructured.NestedFieldNoCopy(spec, strings.Split(path, ".")...)
			return value != nil && value != ""
		})
		if len(empty) > 0 {
			return check.NewFault("default-not-filled-in", "the webhook has not filled in a default of the provider spec").
				Unmet(check.Terminal, fmt.Sprintf("Machine %s has no %s", host.Machine.Name, strings.Join(empty, ", ")))
		}
		return silent
	}}
}

package spec

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/premise"
	"github.com/nodelife/nodelife/internal/state"
)

// unhealthyCondition means nothing to anyone but the scenario's own health check.
const unhealthyCondition corev1.NodeConditionType = "NodelifeUnhealthy"

// TerminateInstance removes the member's instance at the provider, and returns its ID once it is
// gone. The scenario must need [InstanceTermination].
func (m Member) TerminateInstance(ctx context.Context) string {
	const doing = "remove the instance through the provider"
	e := m.Clone.env
	e.must(doing, e.site.AwaitDetached(ctx, m.Node.Name))
	ctx, cancel := context.WithTimeout(ctx, e.site.Budgets[stage.Removed])
	defer cancel()
	_, err := e.site.ProviderForLeaks(ctx)
	e.must(doing, err)
	parts, err := e.site.Marked(ctx, m.Name)
	e.must(doing, err)
	i := slices.IndexFunc(parts, func(part platform.Resource) bool { return part.Kind == "instance" })
	if i < 0 {
		e.must(doing, fmt.Errorf("the provider lists none for Machine %s", m.Name))
	}
	e.must(doing, m.Clone.act(ctx, "terminated the instance of Machine "+m.Name, func() error {
		return e.site.Adapter.(platform.Sweeper).Terminate(ctx, m.Name, parts[i])
	}))
	return parts[i].ID
}

// AwaitFailedForLostInstance waits until the Machine is Failed and says why. That can take
// the machine controller's ten-minute resync, which the instance stage's budget allows for.
func (m Member) AwaitFailedForLostInstance(ctx context.Context) error {
	return m.awaitFailed(ctx, judge.FailedForLostInstance(m.Name))
}

// AwaitFailedForBadSpec waits until a spoiled clone's Machine is Failed and says why.
func (m Member) AwaitFailedForBadSpec(ctx context.Context) error {
	return m.awaitFailed(ctx, judge.FailedForBadSpec(m.Name))
}

func (m Member) awaitFailed(ctx context.Context, check judge.Check) error {
	e := m.Clone.env
	err := m.await(ctx, 0, check)
	if machine := e.site.Timeline.Find(state.OfMachine(m.Name)).Machine; err == nil && machine != nil {
		e.Observe("Machine %s is Failed: %s", m.Name, ptr.Deref(machine.Status.ErrorMessage, ""))
	}
	return e.claim(err)
}

// Spoil gives an empty clone a provider spec that cannot work. It returns the field that it changed,
// and the API's refusal if there is one: as the clone itself was accepted, that is about the field.
// The scenario must need [SpoilableSpec].
func (c *Clone) Spoil(ctx context.Context) (field, refusal string) {
	const doing = "spoil the provider spec"
	e := c.env
	set, err := e.site.Cluster.MachineAPI.MachineSets(cluster.MachineNamespace).Get(ctx, c.name(), metav1.GetOptions{})
	e.must(doing, err)
	template := set.Spec.Template
	spoiled, field, err := e.site.Adapter.(platform.SpecSpoiler).SpoilProviderSpec(template.Spec.ProviderSpec.Value.Raw)
	e.must(doing, err)
	// A health check would delete each Failed Machine at once, and the set would make the next.
	e.must(doing, e.site.PauseHealthChecks(ctx, e.scenario.ID, &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Labels: template.Labels}}))

	err = c.patch(ctx, "spoiled the provider spec of", map[string]any{
		"template": map[string]any{"spec": map[string]any{"providerSpec": map[string]any{"value": json.RawMessage(spoiled)}}},
	})
	// The bare error is the patch's own; the ledger wraps what it returns.
	if errors.Unwrap(err) == nil && (apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err)) {
		return field, err.Error()
	}
	e.must(doing, err)
	e.rely(func(ctx context.Context, f failed) (*premise.Act, error) {
		return e.specRepaired(ctx, f, template.Spec.ProviderSpec.Value.Raw, spoiled)
	})
	return field, ""
}

// specRepaired finds a Machine that was not given the spoiled field, as when boot-image management has rewritten its set.
func (e *Env) specRepaired(ctx context.Context, f failed, sound, spoiled []byte) (*premise.Act, error) {
	if f.host.Machine == nil || !f.at(stage.Instance) {
		return nil, nil
	}
	machine, err := e.site.Cluster.MachineAPI.Machines(cluster.MachineNamespace).Get(ctx, f.host.Machine.Name, metav1.GetOptions{})
	if err != nil {
		return nil, cluster.IgnoreNotFound(err)
	}
	var was, wanted, is map[string]any
	if err := errors.Join(json.Unmarshal(sound, &was), json.Unmarshal(spoiled, &wanted), json.Unmarshal(machine.Spec.ProviderSpec.Value.Raw, &is)); err != nil {
		return nil, fmt.Errorf("reading the provider spec of Machine %s: %w", machine.Name, err)
	}
	for field, value := range wanted {
		if !reflect.DeepEqual(value, was[field]) && !reflect.DeepEqual(value, is[field]) {
			return premise.Actf("somebody else changed the provider spec under test", "Machine %s does not have the invalid %s", machine.Name, field), nil
		}
	}
	return nil, nil
}

// MakeUnhealthy gives the member's Node the condition that CheckHealth remediates, as a node problem detector would.
func (m Member) MakeUnhealthy(ctx context.Context) {
	const doing = "mark the Node unhealthy"
	e := m.Clone.env
	now := metav1.NewTime(e.site.Cluster.Now())
	patch, err := json.Marshal(map[string]any{"status": map[string]any{"conditions": []corev1.NodeCondition{{
		Type: unhealthyCondition, Status: corev1.ConditionTrue, Reason: "Test", LastHeartbeatTime: now, LastTransitionTime: now,
	}}}})
	e.must(doing, err)
	e.must(doing, e.disturb(ctx, m.Node, "marked Node "+m.Node.Name+" unhealthy", func() error {
		_, err := e.site.Cluster.Kube.CoreV1().Nodes().PatchStatus(ctx, m.Node.Name, patch)
		return err
	}))
}

// CheckHealth creates a MachineHealthCheck for the members' MachineSets alone, and returns its name.
func (e *Env) CheckHealth(ctx context.Context, members ...Member) string {
	name := members[0].Clone.name()
	sets := metav1.LabelSelectorRequirement{Key: state.MachineSetLabel, Operator: metav1.LabelSelectorOpIn}
	for _, member := range members {
		sets.Values = append(sets.Values, member.Clone.name())
		e.letGo(member.Clone.name())
	}
	_, err := e.createTyped(ctx, &machinev1.MachineHealthCheck{
		TypeMeta:   metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: "MachineHealthCheck"},
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.MachineNamespace, Name: name},
		Spec: machinev1.MachineHealthCheckSpec{
			Selector: metav1.LabelSelector{
				MatchLabels: map[string]string{ledger.MarkLabel: e.site.Ledger.Mark()}, MatchExpressions: []metav1.LabelSelectorRequirement{sets},
			},
			UnhealthyConditions: []machinev1.UnhealthyCondition{
				{Type: unhealthyCondition, Status: corev1.ConditionTrue, Timeout: metav1.Duration{Duration: time.Second}},
			},
			// A lower limit would hide a controller that finds fault with every Machine.
			MaxUnhealthy: new(intstr.FromString("100%")),
			// Zero turns it off: the default ten minutes would remediate a slow replacement, again and again.
			NodeStartupTimeout: &metav1.Duration{},
		},
	}, stage.Removed)
	e.must("create a MachineHealthCheck", err)
	return name
}

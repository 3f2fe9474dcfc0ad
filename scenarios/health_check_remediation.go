package scenarios

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The health check covers both workers and may remediate both, so only its own judgement spares the healthy one.
var healthCheckRemediation = scenario.Scenario{
	ID:      "health-check-remediation",
	Claim:   "a health check replaces an unhealthy worker, and only that one",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Removed},
	Workers: scenario.Workers{From: scenario.DisposableMachine, AtOnce: 2, Takes: 2, Leaves: 2, Sets: scenario.OneEach, Replaces: true},
	Needs: []scenario.Need{{
		Name:   "health-check",
		Effect: "creates a MachineHealthCheck that selects only those workers",
		Permissions: []scenario.Permission{
			{Verbs: "create,delete", Resource: "machinehealthchecks.machine.openshift.io", Namespace: state.MachineNamespace},
			{Verbs: "patch", Resource: "nodes/status"},
		},
	}},
	Takes: 22 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		By("taking two disposable workers")
		workers := env.TakeWorkers(ctx, 2)
		healthy, sick := workers[0], workers[1]

		By("marking one unhealthy, and creating a health check for the two")
		markUnhealthy(ctx, env, sick.Node())
		healthy.MachineSet().ExpectDeletions()
		sick.MachineSet().ExpectDeletions()
		healthCheck := healthCheckOf(healthy.MachineSet().Name(), sick.MachineSet().Name())
		env.Create(ctx, healthCheck)
		env.AssumeUnchanged(healthCheck, stage.Removed)
		healthyMachine, sickMachine := healthy.Machine().Name, sick.Machine().Name
		env.Triggered("MachineHealthCheck %s covers the unhealthy %s and the healthy %s", healthCheck.Name, sickMachine, healthyMachine)
		Expect(sick.Await(ctx, chosen(sickMachine, healthyMachine, "the unhealthy one"))).To(Succeed())
		Expect(sick.AwaitRemoved(ctx)).To(Succeed())
		// A controller that finds fault with every Machine may have taken the sick one first.
		Expect(healthy.Settle(ctx, leftAlone(healthy)...)).To(Succeed())

		By("following its replacement until it is healthy")
		replacement, err := sick.MachineSet().Replacement(ctx)
		Expect(err).To(Succeed())
		Expect(replacement.Settle(ctx, check.Healthy()...)).To(Succeed())

		By("checking that the healthy worker was left alone")
		Expect(healthy.Settle(ctx, leftAlone(healthy)...)).To(Succeed())
	},
}

// unhealthyCondition means nothing to anyone but the scenario's own health check.
const unhealthyCondition corev1.NodeConditionType = "NodelifeUnhealthy"

// markUnhealthy gives a Node that condition, as a node problem detector would.
func markUnhealthy(ctx context.Context, env *scenario.Env, node *corev1.Node) {
	now := metav1.NewTime(env.Now())
	env.PatchStatus(ctx, node, func() {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: unhealthyCondition, Status: corev1.ConditionTrue, Reason: "Test", LastHeartbeatTime: now, LastTransitionTime: now,
		})
	})
}

// healthCheckOf returns a MachineHealthCheck for those MachineSets alone.
func healthCheckOf(sets ...string) *machinev1.MachineHealthCheck {
	return &machinev1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace, Name: sets[0]},
		Spec: machinev1.MachineHealthCheckSpec{
			Selector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: state.MarkLabel, Operator: metav1.LabelSelectorOpExists},
				{Key: state.MachineSetLabel, Operator: metav1.LabelSelectorOpIn, Values: sets},
			}},
			UnhealthyConditions: []machinev1.UnhealthyCondition{
				{Type: unhealthyCondition, Status: corev1.ConditionTrue, Timeout: metav1.Duration{Duration: time.Second}},
			},
			// A lower limit would hide a controller that finds fault with every Machine.
			MaxUnhealthy: new(intstr.FromString("100%")),
			// Zero turns it off: the default ten minutes would remediate a slow replacement, again and again.
			NodeStartupTimeout: &metav1.Duration{},
		},
	}
}

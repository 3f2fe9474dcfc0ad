package scenarios

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The limit starts at zero and is raised only once the controller counts both workers as unhealthy.
// A controller that had heard of one alone would be right to remediate it under a limit of one.
var healthCheckBrake = scenario.Scenario{
	ID:      "health-check-brake",
	Claim:   "a health check remediates nothing while more workers are unhealthy than its maxUnhealthy",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Removed},
	Workers: scenario.Workers{From: scenario.DisposableMachine, AtOnce: 2, Takes: 2, Leaves: 2, Sets: scenario.OneEach, Replaces: true},
	Alone:   scenario.Nothing,
	Needs:   []scenario.Need{ownHealthCheck},
	Takes:   22 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("marking two disposable workers unhealthy, under a health check that may remediate neither")
		workers := env.TakeWorkers(ctx, 2)
		healed, sick := workers[0], workers[1]
		for _, worker := range workers {
			markUnhealthy(ctx, env, worker.Node())
			worker.MachineSet().ExpectDeletions()
		}
		healedMachine, sickMachine := healed.Machine().Name, sick.Machine().Name
		healthCheck := healthCheckOf(healed.MachineSet().Name(), sick.MachineSet().Name())
		healthCheck.Spec.MaxUnhealthy = new(intstr.FromInt32(0))
		env.Create(ctx, healthCheck)
		env.AssumeUnchanged(healthCheck, stage.Removed)
		held := []check.Check{neitherRemediated(healedMachine, sickMachine), holdsBack(env, healthCheck.Namespace, healthCheck.Name)}
		Expect(sick.Await(ctx, held...)).To(Succeed())

		env.By("raising its limit to one, which two still exceed")
		env.Patch(ctx, healthCheck, func() { healthCheck.Spec.MaxUnhealthy = new(intstr.FromInt32(1)) })
		env.AssumeUnchanged(healthCheck, stage.Removed)
		env.Triggered("MachineHealthCheck %s allows one unhealthy Machine, and counts %s and %s",
			healthCheck.Name, healedMachine, sickMachine)
		Expect(sick.Settle(ctx, held...)).To(Succeed())

		env.By("healing one, so that the other is within the limit")
		node := healed.Node()
		env.PatchStatus(ctx, node, func() {
			isUnhealthy := func(c corev1.NodeCondition) bool { return c.Type == unhealthyCondition }
			node.Status.Conditions = slices.DeleteFunc(node.Status.Conditions, isUnhealthy)
		})
		Expect(sick.Await(ctx, chosen(sickMachine, healedMachine, unhealthySpared))).To(Succeed())
		Expect(sick.AwaitRemoved(ctx)).To(Succeed())

		env.By("following its replacement until it is healthy, and checking that the healed worker was left alone")
		replacement, err := sick.MachineSet().Replacement(ctx)
		Expect(err).To(Succeed())
		Expect(replacement.Settle(ctx, check.Healthy()...)).To(Succeed())
		Expect(healed.Settle(ctx, leftAlone(healed)...)).To(Succeed())
	},
}

func neitherRemediated(machines ...string) check.Check {
	return check.Check{Stage: stage.Removed, Judge: func(host state.Host) check.Verdict {
		for _, name := range machines {
			if isLeaving(host.Cluster.Machines[name]) {
				return check.NewFault("remediated-over-max-unhealthy",
					"a Machine was remediated while more were unhealthy than maxUnhealthy").
					Unmet(check.Terminal, "Machine "+name+" was deleted")
			}
		}
		return silent
	}}
}

// holdsBack holds while a health check counts two Machines, neither of them healthy, and says that it may not remediate.
func holdsBack(env *scenario.Env, namespace, name string) check.Check {
	read := func(ctx context.Context, _ check.Access, _ state.Host) (machinev1.MachineHealthCheckStatus, error) {
		now := &machinev1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
		err := env.Get(ctx, now)
		return now.Status, err
	}
	return check.Polled(stage.Removed, "health-check", read, func(_ state.Host, status machinev1.MachineHealthCheckStatus) check.Verdict {
		counted, healthy := ptr.Deref(status.ExpectedMachines, 0), ptr.Deref(status.CurrentHealthy, 0)
		refuses := slices.ContainsFunc(status.Conditions, func(c machinev1.Condition) bool {
			return c.Type == machinev1.RemediationAllowedCondition && c.Status == corev1.ConditionFalse
		})
		if counted != 2 || healthy != 0 || !refuses {
			return check.NewFault("max-unhealthy-not-reported", "the health check does not say that too many Machines are unhealthy").
				Unmet(check.Waiting, fmt.Sprintf("it counts %d, of which %d are healthy", counted, healthy))
		}
		return silent
	})
}

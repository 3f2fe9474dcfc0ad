package scenarios

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The controllers that take a Machine over know its instance only from the mirror.
// If that is wrong they launch another instance, or take the Machine for failed.
var authorityMoves = scenario.Scenario{
	ID:        "authority-moves",
	Claim:     "a Machine moves to Cluster API and back, and keeps its instance and its Node without a reboot",
	Owner:     scenario.CloudCompute,
	Impact:    scenario.DisruptsNode,
	OnRequest: true,
	FailsAt:   []stage.Stage{stage.Instance, stage.MachineLink, stage.Removed},
	Workers:   scenario.AddsOne(scenario.DisposableMachine),
	Alone:     scenario.Nothing,
	Needs:     []scenario.Need{scenario.MovableMachines},
	Takes:     15 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("adding a worker through the Machine API, and waiting for its mirror")
		worker := env.TakeMovableWorker(ctx)
		machine, node := worker.Machine(), worker.Node()
		unmoved := func(authority machinev1.MachineAuthority) []check.Check {
			return append([]check.Check{keepsHost(machine, node), managedBy(machine.Name, authority)}, check.Healthy()...)
		}
		Expect(worker.Await(ctx, unmoved(machinev1.MachineAuthorityMachineAPI)...)).To(Succeed())

		for _, authority := range []machinev1.MachineAuthority{machinev1.MachineAuthorityClusterAPI, machinev1.MachineAuthorityMachineAPI} {
			env.By(fmt.Sprintf("setting its Machine's authoritativeAPI to %s", authority))
			// That field is on the Machine API's side, whichever side is authoritative.
			side := &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: machine.Namespace, Name: machine.Name}}
			env.Patch(ctx, side, func() { side.Spec.AuthoritativeAPI = authority })
			env.Triggered("Machine %s of Node %s was handed to %s", machine.Name, node.Name, authority)
			Expect(worker.Settle(ctx, unmoved(authority)...)).To(Succeed())
		}
		env.Triggered("Machine %s of Node %s went to Cluster API and back", machine.Name, node.Name)

		env.By("removing it from both APIs, with any instance that either has launched")
		Expect(worker.Remove(ctx)).To(Succeed())
	},
}

// keepsHost holds while a Machine has the instance that it had, and its Node the boot that it had.
func keepsHost(before *machinev1.Machine, node *corev1.Node) check.Check {
	return check.Check{Stage: stage.Instance, Judge: func(host state.Host) check.Verdict {
		now, was := host.Cluster.Machines[before.Name], ptr.Deref(before.Spec.ProviderID, "")
		switch {
		case isLeaving(now):
			return check.NewFault("move-deleted-machine", "the Machine was deleted as it changed API").
				Unmet(check.Terminal, "Machine "+before.Name)
		case ptr.Deref(now.Spec.ProviderID, was) != was:
			return check.NewFault("move-changed-instance", "the Machine got another instance as it changed API").
				Unmet(check.Terminal, fmt.Sprintf("its providerID was %s, and is %s", was, *now.Spec.ProviderID))
		case host.Node != nil && host.Node.Status.NodeInfo.BootID != node.Status.NodeInfo.BootID:
			return check.NewFault("move-rebooted-host", "the host rebooted as its Machine changed API").Unmet(check.Terminal)
		}
		return silent
	}}
}

// managedBy holds once an API's controllers have taken a Machine up and found its instance, and the mirror is current.
func managedBy(name string, authority machinev1.MachineAuthority) check.Check {
	return check.Check{Stage: stage.MachineLink, Judge: func(host state.Host) check.Verdict {
		machine := host.Cluster.Machines[name]
		if machine == nil {
			return silent // That is keepsHost's finding.
		}
		is := func(kind machinev1.ConditionType) bool {
			return state.MachineCondition(machine, kind).Status == corev1.ConditionTrue
		}
		switch {
		case machine.Status.AuthoritativeAPI != authority || is("Paused") || !is(machinev1.InstanceExistsCondition):
			return check.NewFault("move-not-finished", "the API that the Machine names has not taken it over").Unmet(check.Waiting,
				fmt.Sprintf("Machine %s has status.authoritativeAPI %q, and not %q", name, machine.Status.AuthoritativeAPI, authority),
				check.ComplaintOf(machine))
		case !is("Synchronized"):
			return check.NewFault("mirror-not-synchronized", "the Machine's mirror in the other API is not up to date").
				Unmet(check.Waiting, "Machine "+name, state.MachineCondition(machine, "Synchronized").Message)
		}
		return silent
	}}
}

package scenarios

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/result"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// The provider labels a spot Machine and its Node. The Node's label brings a handler, which turns the cloud's notice into a condition.
// The Machine's label brings a built-in health check, which deletes the Machine on that condition. The scenario plays only the handler.
//
// It does not take its worker with TakeWorker, which would pause that health check for every spot worker of the cluster.
var spotInterruption = scenario.Scenario{
	ID:      "spot-interruption",
	Claim:   "a termination notice drains and replaces a spot worker",
	Owner:   scenario.CloudCompute,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Removed, stage.Drain, stage.MachineLink, stage.Workload},
	BugSignatures: map[string][]result.Signature{
		"1939054": {{Stage: stage.Removed, Code: "spot-machines-deleted-unjoined"}},
	},
	Workers: scenario.Workers{From: scenario.DisposableMachine, AtOnce: 1, Replaces: true},
	Alone:   scenario.Nothing,
	Needs:   []scenario.Need{scenario.MachineAPI("the termination handler under test is the Machine API's"), spotInstances},
	Takes:   20 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("scaling up a clone of a MachineSet that asks for a spot instance")
		set := env.CloneMachineSet(ctx, func(_ context.Context, spec []byte) ([]byte, error) {
			return env.Adapter().(platform.SpotMarket).WithSpot(spec)
		})
		env.Assume(accountAllowsSpot)
		worker, err := set.ScaleUp(ctx)
		Expect(err).To(Succeed())
		machine := worker.Machine().Name
		// The suite would put any deletion of a spot Machine down to the spot market. Here staysUntilNotice judges it.
		set.ExpectDeletions()
		Expect(worker.Await(ctx, beforeNotice(set.Name(), machine, check.Healthy()...)...)).To(Succeed())
		Expect(worker.Await(ctx, beforeNotice(set.Name(), machine, labelledInterruptible(), handlerRuns())...)).To(Succeed())

		env.By("running a pod on it, and giving its Node the condition of a termination notice")
		pod := worker.StartPod(ctx)
		assumeTerminationCheckRuns(ctx, env)
		worker.ExpectRemoval(ctx)
		addCondition(ctx, env, worker.Node(), terminating, "TerminationRequested")
		env.Triggered("the spot worker %s has the condition %s, and runs pod %s", worker.Name(), terminating, pod.Name)
		Expect(worker.Await(ctx, deletedOnNotice(machine))).To(Succeed())
		Expect(awaitEvicted(ctx, worker, pod)).To(Succeed())
		Expect(worker.AwaitRemoved(ctx)).To(Succeed())

		env.By("following its replacement until it is healthy")
		replacement, err := set.Replacement(ctx)
		Expect(err).To(Succeed())
		Expect(replacement.Settle(ctx, append(check.Healthy(), labelledInterruptible())...)).To(Succeed())
	},
}

const (
	interruptibleLabel = "machine.openshift.io/interruptible-instance"
	// terminationHandler names both the DaemonSet and the built-in health check.
	terminationHandler                          = "machine-api-termination-handler"
	terminating        corev1.NodeConditionType = "Terminating"
)

var spotInstances = scenario.Need{
	Name:      "spot",
	Effect:    "asks for spot instances, and marks the first one's Node as Terminating",
	Capable:   scenario.Has[platform.SpotMarket],
	Platforms: []string{"aws", "azure"},
	Permissions: []scenario.Permission{
		{Verbs: "get", Resource: "machinehealthchecks.machine.openshift.io", Namespace: state.MachineNamespace},
		{Verbs: "list", Resource: "pods", Namespace: state.MachineNamespace},
		{Verbs: "patch", Resource: "nodes/status"},
	},
	Check: func(ctx context.Context, c *scenario.Cluster) error {
		source, err := c.SourceMachineSet(ctx)
		if err == nil {
			_, err = c.Adapter().(platform.SpotMarket).WithSpot(source.Spec.Template.Spec.ProviderSpec.Value.Raw)
		}
		return err
	},
}

var accountAllowsSpot = scenario.Premise{
	Code:     "spot-not-allowed",
	Act:      "the cloud account may not have this spot instance",
	Stages:   []stage.Stage{stage.Instance},
	Evidence: providerSays(regexp.MustCompile(`(?i)service-linked role|Spot request price|not supported for (Azure )?Spot`)),
}

// assumeTerminationCheckRuns is the premise that nobody pauses the built-in health check. A cluster that lacks it has a regression.
func assumeTerminationCheckRuns(ctx context.Context, env *scenario.Env) {
	const doing = "rely on MachineHealthCheck " + terminationHandler
	builtIn := &machinev1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Namespace: state.MachineNamespace, Name: terminationHandler}}
	err := env.Get(ctx, builtIn)
	if apierrors.IsNotFound(err) {
		env.Observe("the cluster has no MachineHealthCheck %s", terminationHandler)
		return
	}
	env.Must(doing, err)
	if metav1.HasAnnotation(builtIn.ObjectMeta, "cluster.x-k8s.io/paused") {
		env.Must(doing, errors.New("it is paused"))
	}
	env.AssumeUnchanged(builtIn, stage.Removed)
}

// beforeNotice adds staysUntilNotice to some checks. Once the Machine is leaving, the others say nothing,
// since they would call its deletion a regression whoever had caused it.
func beforeNotice(set, machine string, checks ...check.Check) []check.Check {
	all := []check.Check{staysUntilNotice(set, machine)}
	for _, each := range checks {
		judge := each.Judge
		each.Origin = check.Own
		each.Judge = func(host state.Host) check.Verdict {
			if isLeaving(host.Cluster.Machines[machine]) {
				return silent
			}
			return judge(host)
		}
		all = append(all, each)
	}
	return all
}

// staysUntilNotice holds while a spot Machine is not being deleted. The cloud or a person may take one away.
// But no notice can reach a Machine without a Node, so if the next goes that early too, the health check is at fault.
func staysUntilNotice(set, machine string) check.Check {
	return check.Check{Stage: stage.Removed, Judge: func(host state.Host) check.Verdict {
		if !isLeaving(host.Cluster.Machines[machine]) {
			return silent
		}
		var unjoined []string
		for _, entry := range host.Cluster.Journal.Entries {
			withoutReason := entry.HealthCheck == "" && !entry.Failed
			if entry.What == journal.MachineDeletion && entry.Set == set && entry.UID == "" && withoutReason {
				unjoined = append(unjoined, "Machine "+entry.Machine+" was deleted before it had a Node")
			}
		}
		if len(unjoined) > 1 {
			return check.NewFault("spot-machines-deleted-unjoined", "one spot Machine after another is deleted before it can join").
				Unmet(check.Terminal, unjoined...)
		}
		return check.NewFault("spot-machine-went-early", "the spot Machine was taken away before the scenario gave it notice").
			CouldNotTest(check.Blocked, "Machine "+machine)
	}}
}

// labelledInterruptible holds once both a Machine and its Node have the label.
func labelledInterruptible() check.Check {
	return check.Check{Stage: stage.MachineLink, Judge: check.OnNode(func(host state.Host) check.Verdict {
		unlabelled := check.NewFault("spot-not-labelled", "a spot worker is not labelled as interruptible, so a notice would go unheeded")
		switch {
		case host.Machine == nil || !metav1.HasLabel(host.Machine.ObjectMeta, interruptibleLabel):
			return unlabelled.Unmet(check.Blocked, "its Machine has no label "+interruptibleLabel)
		case !metav1.HasLabel(host.Node.ObjectMeta, interruptibleLabel):
			return unlabelled.Unmet(check.Blocked, "its Node has no label "+interruptibleLabel)
		}
		return silent
	})}
}

// handlerRuns holds while the termination handler has a ready pod on the node.
func handlerRuns() check.Check {
	look := func(ctx context.Context, access check.Access, host state.Host) ([]corev1.Pod, error) {
		options := metav1.ListOptions{LabelSelector: "k8s-app=termination-handler", FieldSelector: "spec.nodeName=" + host.Name}
		pods, err := access.Kube.CoreV1().Pods(state.MachineNamespace).List(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("listing the termination handler's pods: %w", err)
		}
		return pods.Items, nil
	}
	return check.Polled(stage.Workload, "termination-handler", look, judgeHandler)
}

func judgeHandler(_ state.Host, pods []corev1.Pod) check.Verdict {
	detail := "DaemonSet " + terminationHandler + " has no pod on it"
	for _, pod := range pods {
		isReady := func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue }
		if slices.ContainsFunc(pod.Status.Conditions, isReady) {
			return silent
		}
		detail = fmt.Sprintf("pod %s is %s, and not ready", pod.Name, pod.Status.Phase)
	}
	return check.NewFault("termination-handler-not-running", "the termination handler does not run on a spot worker").
		Unmet(check.Waiting, detail)
}

// deletedOnNotice holds once the Machine is being deleted.
func deletedOnNotice(machine string) check.Check {
	return check.Check{Stage: stage.Removed, Judge: func(host state.Host) check.Verdict {
		if isLeaving(host.Cluster.Machines[machine]) {
			return silent
		}
		return check.NewFault("termination-notice-ignored", "a spot Machine is not deleted although its Node is Terminating").
			Unmet(check.Blocked, "MachineHealthCheck "+terminationHandler+" should delete Machine "+machine)
	}}
}

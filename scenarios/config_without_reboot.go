package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// signingKeyFile is where an administrator puts the keys that images are signed with. For a change to it the daemon only reloads CRI-O.
const signingKeyFile = "/etc/machine-config-daemon/no-reboot/containers-gpg.pub"

var configWithoutReboot = scenario.Scenario{
	ID:      "config-without-reboot",
	Claim:   "a worker takes a change that needs no reboot without a drain or a reboot",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Drain, stage.Identity, stage.MachineConfig, stage.HostConfig},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Needs:   []scenario.Need{scenario.OwnPool(signingKeysCostNothing, hasNoSigningKeys)},
	Takes:   14 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		env.By("creating a pool whose config adds the file of signing keys, and a disposable worker")
		pool := env.NewPool(ctx, configWithFile(signingKeyFile))
		worker := env.TakeWorker(ctx)
		Expect(pool.AwaitRendered(ctx)).To(Succeed())

		env.By("moving the worker into the pool, and following it until it has the file")
		update := pool.Follow(ctx, worker)
		pool.Join(ctx, worker)
		rebooted := check.NewFault("needless-reboot", "the node rebooted for a change that needs no reboot")
		undisturbed := []check.Check{notAskedToDrain(pool.Name()), sameBoot(update.Boot, rebooted)}
		Expect(update.AwaitAssigned(ctx)).To(Succeed())
		env.Triggered("%s was given the config of pool %s, which adds %s", worker.Name(), pool.Name(), signingKeyFile)
		Expect(update.Await(ctx, undisturbed...)).To(Succeed())

		env.By("checking that it is healthy, and that its pod was left alone")
		Expect(worker.Settle(ctx, slices.Concat(undisturbed, check.Healthy())...)).To(Succeed())
		Expect(worker.Await(ctx, stillRuns(update.Canary))).To(Succeed())
	},
}

// signingKeysCostNothing skips the scenario if the administrator has asked for a drain or a reboot when the keys change.
var signingKeysCostNothing = scenario.FileCostsNothing(signingKeyFile)

// hasNoSigningKeys skips the scenario if the workers have real keys, without which its worker could not pull signed images.
func hasNoSigningKeys(ctx context.Context, client dynamic.Interface) error {
	ofWorkers := metav1.ListOptions{LabelSelector: state.MCOPrefix + "role=worker"}
	configs, err := client.Resource(mcfgv1.GroupVersion.WithResource("machineconfigs")).List(ctx, ofWorkers)
	if err != nil {
		return fmt.Errorf("listing the workers' MachineConfigs: %w", err)
	}
	for _, config := range configs.Items {
		files, _, _ := unstructured.NestedSlice(config.Object, "spec", "config", "storage", "files")
		for _, file := range files {
			if fields, _ := file.(map[string]any); fields["path"] == signingKeyFile {
				return platform.NotApplicable("MachineConfig %s has signing keys in %s, which the scenario would replace",
					config.GetName(), signingKeyFile)
			}
		}
	}
	return nil
}

// notAskedToDrain holds while the daemon has not asked for a drain on the way to the pool's config.
func notAskedToDrain(pool string) check.Check {
	return check.Check{Stage: stage.Drain, Judge: check.OnNode(func(host state.Host) check.Verdict {
		if request := host.Node.Annotations[state.DesiredDrain]; strings.HasPrefix(request, "drain-rendered-"+pool) {
			return check.NewFault("needless-drain", "the daemon asked for a drain for a change that needs none").
				Unmet(check.Terminal, "desiredDrain is "+request)
		}
		return silent
	})}
}

// stillRuns holds if a pod has been neither evicted nor stopped.
func stillRuns(canary *corev1.Pod) check.Check {
	return check.Polled(stage.Workload, "canary", podNow(canary), func(_ state.Host, pod *corev1.Pod) check.Verdict {
		switch {
		case pod == nil || pod.DeletionTimestamp != nil:
			return podRemovedByOthers.CouldNotTest(check.Terminal, "pod "+canary.Name+" has gone, and the daemon asked for no drain")
		case pod.Status.Phase != corev1.PodRunning:
			return check.NewFault("config-change-stopped-pod", "a change that needs no reboot has stopped a running pod").
				Unmet(check.Terminal, fmt.Sprintf("pod %s is %s", pod.Name, pod.Status.Phase))
		}
		return check.Met()
	})
}

package scenarios

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// The pool holds one disposable worker, so no other node is drained or rebooted, whatever goes wrong.
var machineConfigRollout = scenario.Scenario{
	ID:      "machine-config-rollout",
	Claim:   "a worker drains, reboots and uncordons to take a MachineConfig, and again to give it up",
	Owner:   scenario.MachineConfigOperator,
	Impact:  scenario.DisruptsNode,
	FailsAt: []stage.Stage{stage.Ready, stage.MachineConfig, stage.Drain},
	Workers: scenario.SpendsOne(scenario.DisposableHost),
	Needs:   []scenario.Need{scenario.SettledPool, ownPool},
	Takes:   25 * time.Minute,
	Run: func(ctx context.Context, env *scenario.Env) {
		By("creating a pool whose config adds a file, and a disposable worker")
		pool := env.UniqueName()
		createForRollout(ctx, env, poolWithWorkerConfig(pool))
		// This first config is the one that the rollback returns to.
		Expect(env.Await(ctx, state.Named(pool), rendered(pool, false))).To(Succeed())
		config := configWithFile(pool)
		createForRollout(ctx, env, config)
		worker := env.TakeWorker(ctx)
		Expect(env.Await(ctx, state.Named(pool), rendered(pool, true))).To(Succeed())

		By("moving the worker into the pool, and following it through its drain and reboot")
		node, canary := worker.Node(), worker.StartPod(ctx)
		env.Patch(ctx, node, func() { metav1.SetMetaDataLabel(&node.ObjectMeta, state.RolePrefix+pool, "") })
		env.Assume(staysInPool(pool))
		Expect(awaitUpdate(ctx, worker, pool, node.Status.NodeInfo.BootID, canary, true)).To(Succeed())
		env.Triggered("%s was drained, rebooted and has the file of pool %s", worker.Name(), pool)
		Expect(worker.Await(ctx, check.Of(stage.Ready, stage.Workload, stage.Identity)...)).To(Succeed())

		By("deleting the MachineConfig, and following the worker back")
		node, canary = worker.Node(), worker.StartPod(ctx)
		env.Delete(ctx, config)
		Expect(awaitUpdate(ctx, worker, pool, node.Status.NodeInfo.BootID, canary, false)).To(Succeed())

		By("waiting until it is healthy and its pool has settled")
		Expect(worker.AwaitRecovered(ctx)).To(Succeed())
		Expect(worker.Await(ctx, check.PoolSettled())).To(Succeed())
	},
}

const (
	// rolloutFile is on no list of the changes that the daemon applies without a reboot. It holds the pool's name.
	rolloutFile = "/etc/nodelife-rollout"
	configRole  = state.MCOPrefix + "role"
)

func createForRollout(ctx context.Context, env *scenario.Env, object state.Object) {
	env.Create(ctx, object)
	env.AssumeUnchanged(object, stage.Boot, stage.Ready, stage.MachineConfig, stage.Drain)
}

// poolWithWorkerConfig has the workers' MachineConfigs and its own, for the nodes that have its name as a role.
func poolWithWorkerConfig(name string) *mcfgv1.MachineConfigPool {
	return &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: mcfgv1.MachineConfigPoolSpec{
		MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: configRole, Operator: metav1.LabelSelectorOpIn, Values: []string{"worker", name}},
		}},
		NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{state.RolePrefix + name: ""}},
	}}
}

// configWithFile is named after its pool.
func configWithFile(pool string) *mcfgv1.MachineConfig {
	const ignition = `{"ignition": {"version": "3.2.0"},
		"storage": {"files": [{"path": %q, "mode": 420, "overwrite": true, "contents": {"source": "data:,%s"}}]}}`
	return &mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: pool, Labels: map[string]string{configRole: pool}},
		Spec:       mcfgv1.MachineConfigSpec{Config: runtime.RawExtension{Raw: fmt.Appendf(nil, ignition, rolloutFile, pool)}},
	}
}

func staysInPool(pool string) scenario.Premise {
	return scenario.Premise{
		Act:    "somebody else took the worker out of the scenario's pool",
		Stages: []stage.Stage{stage.MachineConfig},
		Evidence: func(_ context.Context, failed state.Host) (string, error) {
			if failed.Node != nil && !metav1.HasLabel(failed.Node.ObjectMeta, state.RolePrefix+pool) {
				return fmt.Sprintf("%s has lost the role %s", failed.Name, pool), nil
			}
			return "", nil
		},
	}
}

// awaitUpdate sees a worker drained of the canary pod, rebooted and Done, with or without the file.
func awaitUpdate(ctx context.Context, worker *scenario.Worker, pool, oldBoot string, canary *corev1.Pod, withFile bool) error {
	wanted := ""
	if withFile {
		wanted = pool
	}
	for _, step := range [][]check.Check{
		// The drain is not due before the node has been given the config, which somebody else's cordon can delay.
		{rendered(pool, withFile), check.AmongNeighbours(assigned(pool))},
		{evictedBeforeReboot(canary, oldBoot), check.WhilePodsEnd(check.NewBoot(oldBoot))},
		// A daemon that fails leaves its node cordoned too, so the daemon's own stage is asked before any other.
		check.Of(stage.MachineConfig),
		{fileHolds(wanted)},
	} {
		if err := worker.Await(ctx, step...); err != nil {
			return err
		}
	}
	return nil
}

// rendered holds once a pool has a rendered config that includes the MachineConfig of the same name, or that lacks it.
func rendered(name string, included bool) check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: func(host state.Host) check.Verdict {
		pool := host.Cluster.Pools[name]
		if pool == nil {
			return check.Unmet(check.Waiting, "the pool does not exist", "pool "+name)
		}
		config := pool.Spec.Configuration
		includes := slices.ContainsFunc(config.Source, func(source corev1.ObjectReference) bool { return source.Name == name })
		if config.Name != "" && includes == included {
			return check.Met()
		}
		v := check.Unmet(check.Waiting, "the pool's config has not been rendered again", fmt.Sprintf("pool %s has %q", name, config.Name))
		if degraded := state.PoolCondition(pool, mcfgv1.MachineConfigPoolRenderDegraded); degraded != nil {
			v.Details = append(v.Details, degraded.Message)
		}
		return v
	}}
}

// assigned holds once the pool's controller has told the node to take that pool's config.
func assigned(name string) check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: check.OnNode(func(host state.Host) check.Verdict {
		pool, desired := host.Cluster.Pools[name], host.Node.Annotations[state.DesiredConfig]
		if pool == nil {
			return check.Unmet(check.Blocked, "the pool does not exist", "pool "+name)
		}
		if desired != pool.Spec.Configuration.Name {
			return check.Unmet(check.Waiting, "the node has not been given its pool's config",
				fmt.Sprintf("desiredConfig is %q", desired), fmt.Sprintf("pool %s wants %s", name, pool.Spec.Configuration.Name))
		}
		return check.Met()
	})}
}

// evictedBeforeReboot holds once a pod that ran during the given boot is gone. A reboot alone leaves its object behind.
func evictedBeforeReboot(canary *corev1.Pod, boot string) check.Check {
	return check.Polled(stage.Drain, "canary", podNow(canary), func(host state.Host, pod *corev1.Pod) check.Verdict {
		if pod == nil {
			return check.Met()
		}
		var daemonsReason string
		if host.Node != nil {
			if host.Node.Status.NodeInfo.BootID != boot {
				// Not terminal: the look at the pod may be older than the news of the boot.
				return check.Unmet(check.Blocked, "the node rebooted without being drained", "pod "+pod.Name+" was not evicted")
			}
			daemonsReason = host.Node.Annotations[state.ConfigReason]
		}
		return check.Unmet(check.Waiting, "the node has not been drained for its update", "pod "+pod.Name+" is still there", daemonsReason)
	})
}

// fileHolds reads the rollout's file on the host. A missing file holds "".
func fileHolds(wanted string) check.Check {
	read := func(ctx context.Context, access check.Access, _ state.Host) (string, error) {
		return access.OnHost(ctx, "[[ ! -e "+rolloutFile+" ]] || cat "+rolloutFile)
	}
	return check.Polled(stage.MachineConfig, "file", read, func(_ state.Host, content string) check.Verdict {
		if content != wanted {
			return check.Unmet(check.Terminal, "the node is Done, but its disk does not match its config",
				fmt.Sprintf("%s holds %q, not %q", rolloutFile, content, wanted))
		}
		return check.Met()
	})
}

package scenarios

import (
	"context"
	"fmt"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// This file has what several scenarios use to give workers a MachineConfigPool of their own, and to follow them through its configs.

const (
	// rolloutFile is on no list of the changes that the daemon applies without a reboot. It holds the pool's name.
	rolloutFile = "/etc/nodelife-rollout"
	configRole  = state.MCOPrefix + "role"
	// daemonBackoff is the longest that a failing daemon waits between two attempts.
	daemonBackoff = time.Minute
)

// rolloutStages are those at which a change to the scenario's pool or config could make it fail.
var rolloutStages = []stage.Stage{stage.Boot, stage.Ready, stage.MachineConfig, stage.Drain}

func createForRollout(ctx context.Context, env *scenario.Env, object state.Object) {
	env.Create(ctx, object)
	env.AssumeUnchanged(object, rolloutStages...)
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

// configOf is named after its pool. Sections are the JSON members of an Ignition config.
func configOf(pool, sections string) *mcfgv1.MachineConfig {
	ignition := fmt.Appendf(nil, `{"ignition": {"version": "3.2.0"}, %s}`, sections)
	return &mcfgv1.MachineConfig{
		ObjectMeta: metav1.ObjectMeta{Name: pool, Labels: map[string]string{configRole: pool}},
		Spec:       mcfgv1.MachineConfigSpec{Config: runtime.RawExtension{Raw: ignition}},
	}
}

// configWithFile writes the pool's name to a file.
func configWithFile(pool, file string) *mcfgv1.MachineConfig {
	const storage = `"storage": {"files": [{"path": %q, "mode": 420, "overwrite": true, "contents": {"source": "data:,%s"}}]}`
	return configOf(pool, fmt.Sprintf(storage, file, pool))
}

// update is a worker as it was before it was given another config.
type update struct {
	worker *scenario.Worker
	boot   string
	// canary is a pod that a drain would evict.
	canary *corev1.Pod
}

func beforeUpdate(ctx context.Context, worker *scenario.Worker) update {
	return update{worker, worker.Node().Status.NodeInfo.BootID, worker.StartPod(ctx)}
}

// joinPool gives a worker's Node the role that the pool selects.
func joinPool(ctx context.Context, env *scenario.Env, worker *scenario.Worker, pool string) {
	node := worker.Node()
	env.Patch(ctx, node, func() { metav1.SetMetaDataLabel(&node.ObjectMeta, state.RolePrefix+pool, "") })
	env.Assume(scenario.Premise{
		Code:   "worker-unpooled-by-others",
		Act:    "somebody else took the worker out of the scenario's pool",
		Stages: []stage.Stage{stage.MachineConfig},
		Evidence: func(context.Context, state.Host) (string, error) {
			if !metav1.HasLabel(worker.Node().ObjectMeta, state.RolePrefix+pool) {
				return fmt.Sprintf("%s has lost the role %s", node.Name, pool), nil
			}
			return "", nil
		},
	})
}

// await sees the worker drained of the canary pod, rebooted and Done, with or without the rollout's file. The guards must hold throughout.
func (u update) await(ctx context.Context, pool string, withFile bool, guards ...check.Check) error {
	wanted := ""
	if withFile {
		wanted = pool
	}
	for _, step := range [][]check.Check{
		// The drain is not due before the node has been given the config, which somebody else's cordon can delay.
		{rendered(pool, withFile), check.AmongNeighbours(assigned(pool))},
		{evictedBeforeReboot(u.canary, u.boot), check.WhilePodsEnd(check.NewBoot(u.boot))},
		// A daemon that fails leaves its node cordoned too, so the daemon's own stage is asked before any other.
		check.Of(stage.MachineConfig),
		{fileHolds(rolloutFile, wanted)},
	} {
		if err := u.worker.Await(ctx, slices.Concat(guards, step)...); err != nil {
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
			return poolMissing.Unmet(check.Waiting, "pool "+name)
		}
		config := pool.Spec.Configuration
		includes := slices.ContainsFunc(config.Source, func(source corev1.ObjectReference) bool { return source.Name == name })
		if config.Name != "" && includes == included {
			return check.Met()
		}
		v := check.NewFault("config-not-rendered", "the pool's config has not been rendered again").
			Unmet(check.Waiting, fmt.Sprintf("pool %s has %q", name, config.Name))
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
			return poolMissing.Unmet(check.Blocked, "pool "+name)
		}
		if desired != pool.Spec.Configuration.Name {
			return check.NewFault("config-not-assigned", "the node has not been given its pool's config").
				Unmet(check.Waiting,
					fmt.Sprintf("desiredConfig is %q", desired), fmt.Sprintf("pool %s wants %s", name, pool.Spec.Configuration.Name))
		}
		return check.Met()
	})}
}

// isGiven reports whether a node, which may be nil, has been told to take the config of a pool, which may be nil too.
func isGiven(node *corev1.Node, pool *mcfgv1.MachineConfigPool) bool {
	return node != nil && pool != nil && node.Annotations[state.DesiredConfig] == pool.Spec.Configuration.Name
}

func isDone(node *corev1.Node) bool {
	return node.Annotations[state.ConfigState] == "Done" && node.Annotations[state.CurrentConfig] == node.Annotations[state.DesiredConfig]
}

// doneAgain holds once a daemon that was failing is Done. Until then its fault is notYet.
// The built-in stage would not wait, as a failing daemon seldom recovers by itself.
func doneAgain(now time.Time, notYet check.Fault) check.Check {
	done := check.Check{Stage: stage.MachineConfig, Judge: check.OnNode(func(host state.Host) check.Verdict {
		if !isDone(host.Node) {
			return notYet.Unmet(check.Waiting,
				"the daemon is "+host.Node.Annotations[state.ConfigState], host.Node.Annotations[state.ConfigReason])
		}
		return check.Met()
	})}
	return patientUntil(now.Add(daemonBackoff), done)
}

// sameBoot holds while the node has not rebooted. The fault says what a reboot would mean.
func sameBoot(boot string, rebooted check.Fault) check.Check {
	return check.Check{Stage: stage.Identity, Judge: check.OnNode(func(host state.Host) check.Verdict {
		if now := host.Node.Status.NodeInfo.BootID; now != boot {
			return rebooted.Unmet(check.Terminal, fmt.Sprintf("boot ID was %s, is %s", boot, now))
		}
		return silent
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
				return check.NewFault("rebooted-undrained", "the node rebooted without being drained").
					Unmet(check.Blocked, "pod "+pod.Name+" was not evicted")
			}
			daemonsReason = host.Node.Annotations[state.ConfigReason]
		}
		return check.NewFault("not-drained-for-update", "the node has not been drained for its update").
			Unmet(check.Waiting, "pod "+pod.Name+" is still there", daemonsReason)
	})
}

// fileHolds reads a file on the host. A missing file holds "".
func fileHolds(file, wanted string) check.Check {
	read := func(ctx context.Context, access check.Access, _ state.Host) (string, error) {
		return access.OnHost(ctx, "[[ ! -e "+file+" ]] || cat "+file)
	}
	return check.Polled(stage.MachineConfig, "file", read, func(_ state.Host, content string) check.Verdict {
		if content != wanted {
			return check.NewFault("disk-differs-from-config", "the node is Done, but its disk does not match its config").
				Unmet(check.Terminal, fmt.Sprintf("%s holds %q, not %q", file, content, wanted))
		}
		return check.Met()
	})
}

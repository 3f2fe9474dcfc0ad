package judge

import (
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/state"
)

// Rendered holds once a pool has a rendered config that includes a MachineConfig, or that lacks it.
func Rendered(poolName, config string, included bool) func(state.Host) Verdict {
	return func(host state.Host) Verdict {
		pool := host.Cluster.Pools[poolName]
		if pool == nil {
			return verdict(Waiting, "the pool does not exist", "pool "+poolName)
		}
		rendered := pool.Spec.Configuration
		if rendered.Name != "" && included == slices.ContainsFunc(rendered.Source, func(source corev1.ObjectReference) bool { return source.Name == config }) {
			return holds
		}
		v := verdict(Waiting, "the pool's config has not been rendered again", fmt.Sprintf("pool %s has %q", poolName, rendered.Name))
		if degraded := state.PoolCondition(pool, mcfgv1.MachineConfigPoolRenderDegraded); degraded != nil {
			v.Details = append(v.Details, degraded.Message)
		}
		return v
	}
}

// Assigned holds once the pool's controller has told the node to take that pool's config.
func Assigned(poolName string) func(state.Host) Verdict {
	return onNode(func(host state.Host) Verdict {
		pool, desired := host.Cluster.Pools[poolName], host.Node.Annotations[state.DesiredConfig]
		if pool == nil {
			return verdict(Hopeless, "the pool does not exist", "pool "+poolName)
		}
		if desired != pool.Spec.Configuration.Name {
			return verdict(Waiting, "the node has not been given its pool's config",
				fmt.Sprintf("desiredConfig is %q", desired), fmt.Sprintf("pool %s wants %s", poolName, pool.Spec.Configuration.Name))
		}
		return holds
	})
}

// Evicted holds once a pod that ran during the given boot is gone. A reboot alone leaves its object behind.
func Evicted(boot string) func(state.Host, state.Observed[*corev1.Pod]) Verdict {
	return func(host state.Host, seen state.Observed[*corev1.Pod]) Verdict {
		return onObserved(&seen, func(pod *corev1.Pod) Verdict {
			switch {
			case pod == nil:
				return holds
			case host.Node != nil && host.Node.Status.NodeInfo.BootID != boot:
				// Not terminal: the look at the pod may be older than the news of the boot.
				return verdict(Hopeless, "the node rebooted without being drained", "pod "+pod.Name+" was not evicted")
			}
			v := verdict(Waiting, "the node has not been drained for its update", "pod "+pod.Name+" is still there")
			if host.Node != nil && host.Node.Annotations[state.ConfigReason] != "" {
				v.Details = append(v.Details, host.Node.Annotations[state.ConfigReason])
			}
			return v
		})
	}
}

// OnDisk holds if a MachineConfig's file has the wanted content, which is "" for no file.
func OnDisk(path, want string) func(state.Host, state.Observed[string]) Verdict {
	return func(_ state.Host, seen state.Observed[string]) Verdict {
		return onObserved(&seen, func(content string) Verdict {
			if content != want {
				return verdict(Terminal, "the node is Done, but its disk does not match its config", fmt.Sprintf("%s holds %q, not %q", path, content, want))
			}
			return holds
		})
	}
}

package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// silent is the verdict of a check that only guards a wait.
var silent = check.Verdict{Status: check.NotApplicable}

// AwaitRendered waits for [Pool.Rendered]. If a controller refuses a KubeletConfig or a ContainerRuntimeConfig, the error says why.
func (p *Pool) AwaitRendered(ctx context.Context) error {
	rendered := p.Rendered()
	if slices.ContainsFunc(p.configs, func(config poolConfig) bool { return config.made.GetKind() != machineConfigKind }) {
		rendered = unlessRefused(rendered, slices.Clone(p.configs))
	}
	return p.env.Await(ctx, state.Named(p.Name()), rendered)
}

// Rendered holds once the pool's rendered config has every config that the pool has now, and none that it has lost.
func (p *Pool) Rendered() check.Check { return rendered(p.Name(), slices.Clone(p.configs), p.outdated) }

func rendered(name string, configs []poolConfig, outdated string) check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: func(host state.Host) check.Verdict {
		pool := host.Cluster.Pools[name]
		if pool == nil {
			return check.PoolMissing.Unmet(check.Waiting, "pool "+name)
		}
		target := pool.Spec.Configuration.Name
		behind := notYetRendered(host.Cluster, pool, configs)
		if target != "" && target != outdated && len(behind) == 0 {
			return check.Met()
		}
		v := check.NewFault("config-not-rendered", "the pool's config has not been rendered again").
			Unmet(check.Waiting, append([]string{fmt.Sprintf("pool %s has %q", name, target)}, behind...)...)
		if degraded := state.PoolCondition(pool, mcfgv1.MachineConfigPoolRenderDegraded); degraded != nil {
			v.Details = append(v.Details, degraded.Message)
		}
		return v
	}}
}

// notYetRendered says how the sources of a pool's rendered config differ from its configs.
func notYetRendered(c *state.Cluster, pool *mcfgv1.MachineConfigPool, configs []poolConfig) (behind []string) {
	sources := pool.Spec.Configuration.Source
	for _, config := range configs {
		included := slices.ContainsFunc(sources, func(source corev1.ObjectReference) bool {
			if config.made.GetKind() == machineConfigKind {
				return source.Name == config.made.GetName()
			}
			generated := c.MachineConfigs[source.Name]
			return generated != nil && metav1.IsControlledBy(generated, config.made)
		})
		switch {
		case included && config.removed:
			behind = append(behind, fmt.Sprintf("it still includes %s %s", config.made.GetKind(), config.made.GetName()))
		case !included && !config.removed:
			behind = append(behind, fmt.Sprintf("it lacks %s %s", config.made.GetKind(), config.made.GetName()))
		}
	}
	// A generated MachineConfig that has gone no longer says whose it was.
	for _, source := range sources {
		if strings.HasPrefix(source.Name, "99-"+pool.Name+"-generated-") && c.MachineConfigs[source.Name] == nil {
			behind = append(behind, "it still includes MachineConfig "+source.Name)
		}
	}
	return behind
}

// unlessRefused blocks an unmet check while a controller says that it cannot generate a MachineConfig from one of the configs.
func unlessRefused(rendered check.Check, configs []poolConfig) check.Check {
	const probe = "refusals"
	ask := func(ctx context.Context, access check.Access, _ state.Host) (any, error) {
		var refusals []string
		for _, config := range configs {
			kind, name := config.made.GetKind(), config.made.GetName()
			if kind == machineConfigKind || config.removed {
				continue
			}
			resource := mcfgv1.GroupVersion.WithResource(strings.ToLower(kind) + "s")
			now, err := access.Dynamic.Resource(resource).Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return nil, fmt.Errorf("reading %s %s: %w", kind, name, err)
			}
			if message, refused := refusalOf(now); refused {
				refusals = append(refusals, fmt.Sprintf("%s %s: %s", kind, name, message))
			}
		}
		return refusals, nil
	}
	return check.Check{Stage: rendered.Stage, Probes: []check.Probe{{Name: probe, Ask: ask}}, Judge: func(host state.Host) check.Verdict {
		v, refusals := rendered.Judge(host), check.Finding[[]string](host, probe)
		if v.Met() || refusals == nil || len(refusals.Value) == 0 {
			return v
		}
		return check.NewFault("config-refused", "the operator refuses a KubeletConfig or a ContainerRuntimeConfig").
			Unmet(check.Blocked, refusals.Value...)
	}}
}

// refusalOf reads the last condition, as the controllers append one for each attempt. Accepted is to replace Success and Failure.
func refusalOf(config *unstructured.Unstructured) (message string, refused bool) {
	conditions, _, _ := unstructured.NestedSlice(config.Object, "status", "conditions")
	if len(conditions) == 0 {
		return "", false
	}
	last, _ := conditions[len(conditions)-1].(map[string]any)
	message, _ = last["message"].(string)
	return message, last["type"] == "Failure" || (last["type"] == "Accepted" && last["status"] == "False")
}

// Assigned holds once the pool's controller has told the node to take the pool's config. It allows for other people's cordons and pauses.
func (p *Pool) Assigned() check.Check { return check.AmongNeighbours(assigned(p.Name())) }

func assigned(name string) check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: check.OnNode(func(host state.Host) check.Verdict {
		pool, desired := host.Cluster.Pools[name], host.Node.Annotations[state.DesiredConfig]
		if pool == nil {
			return check.PoolMissing.Unmet(check.Blocked, "pool "+name)
		}
		if desired != pool.Spec.Configuration.Name {
			return check.NewFault("config-not-assigned", "the node has not been given its pool's config").
				Unmet(check.Waiting,
					fmt.Sprintf("desiredConfig is %q", desired), fmt.Sprintf("pool %s wants %s", name, pool.Spec.Configuration.Name))
		}
		return check.Met()
	})}
}

// evictedBeforeReboot holds once a pod that ran during the given boot is gone. A reboot alone leaves its object behind.
func evictedBeforeReboot(canary *corev1.Pod, boot string) check.Check {
	return check.Polled(stage.Drain, "canary", PodNow(canary), func(host state.Host, pod *corev1.Pod) check.Verdict {
		if pod == nil {
			return check.Met()
		}
		var daemonsReason string
		if host.Node != nil {
			if facts.UpdatesUndrained(host.Node) {
				return silent
			}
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

// drainedIfRebooted is evictedBeforeReboot for an update that need not reboot.
func drainedIfRebooted(canary *corev1.Pod, boot string) check.Check {
	evicted := evictedBeforeReboot(canary, boot)
	return check.Check{Stage: evicted.Stage, Probes: evicted.Probes, Judge: func(host state.Host) check.Verdict {
		if host.Node == nil || host.Node.Status.NodeInfo.BootID == boot {
			return silent
		}
		return evicted.Judge(host)
	}}
}

// daemonGetsToReboot has the daemon's stage answer, and not the boot stage, for a daemon that has failed before its reboot.
func daemonGetsToReboot(boot string) check.Check {
	return check.Check{Stage: stage.MachineConfig, Judge: func(host state.Host) check.Verdict {
		if host.Node == nil || host.Node.Status.NodeInfo.BootID != boot || !facts.IsFailing(host.Node) {
			return silent
		}
		return check.Judge(stage.MachineConfig, host)
	}}
}

// backIfDown has the boot stage answer for a host that has gone down in its update, and has not come back.
func backIfDown(boot string) check.Check {
	return check.Check{Stage: stage.Boot, Judge: check.OnNode(func(host state.Host) check.Verdict {
		if host.Node.Status.NodeInfo.BootID == boot && state.IsReady(host.Node) {
			return silent
		}
		return check.NewBoot(boot).Judge(host)
	})}
}

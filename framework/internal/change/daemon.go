package change

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/change/probe"
	"github.com/nodelife/nodelife/framework/internal/observe/wait"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// DaemonPodsOn selects the machine-config daemon's pods on a node, in [state.MCONamespace].
func DaemonPodsOn(node string) metav1.ListOptions {
	return metav1.ListOptions{
		LabelSelector: "k8s-app=" + state.DaemonName,
		FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String(),
	}
}

// daemonProbe returns the probe of a host's daemon, or none for a user who may not list the daemons' pods.
func (c *Client) daemonProbe(ctx context.Context, target state.Target) []wait.Probe {
	if _, err := c.Cluster.Kube.CoreV1().Pods(state.MCONamespace).List(ctx, metav1.ListOptions{Limit: 1}); apierrors.IsForbidden(err) {
		c.NoteUnchecked(stage.MachineConfig, "whether the machine-config daemon runs", err.Error())
		return nil
	}
	return []wait.Probe{probe.Daemon(c.daemonPod(target))}
}

// daemonPod returns how to find out whether the machine-config daemon runs on a host.
func (c *Client) daemonPod(target state.Target) func(context.Context) (probed.Workload, error) {
	return func(ctx context.Context) (probed.Workload, error) {
		seen := probed.Workload{Detail: "the node has no " + state.DaemonName + " pod"}
		node := c.Timeline.Find(target).Node
		if node == nil {
			return seen, nil
		}
		list, err := c.Cluster.Kube.CoreV1().Pods(state.MCONamespace).List(ctx, DaemonPodsOn(node.Name))
		if err != nil {
			return seen, fmt.Errorf("listing the daemon's pods: %w", err)
		}
		for _, pod := range list.Items {
			seen = probed.Workload{
				Scheduled: true,
				Running:   daemonRuns(pod),
				Detail:    pods.Describe(&pod),
			}
			if seen.Running {
				break
			}
		}
		return seen, nil
	}
}

func daemonRuns(pod corev1.Pod) bool {
	// The pod's readiness would count its kube-rbac-proxy too, which only serves metrics.
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Name == state.DaemonName && status.State.Running != nil
	})
}

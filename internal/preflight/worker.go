package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/drain"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/text"
)

// Borrowable returns an existing worker that may be drained and disturbed: the named one, or else the first that qualifies.
func Borrowable(ctx context.Context, s *site.Site, name string) (*corev1.Node, error) {
	var names, reasons []string
	for _, node := range s.Timeline.Nodes(func(*corev1.Node) bool { return true }) {
		names = append(names, node.Name)
		if node.Name != name && (name != "" || !state.IsWorker(node)) {
			continue
		}
		var why string
		s.Timeline.Read(func(c *state.Cluster) { why = protected(c, node) })
		if why == "" {
			var err error
			if why, err = irreplaceablePod(ctx, s, node); err != nil {
				return nil, err
			}
		}
		if why == "" {
			return node, nil
		}
		reasons = append(reasons, node.Name+" "+why)
	}
	if name != "" && len(reasons) == 0 {
		return nil, fmt.Errorf("--node names no Node: there is no %q; did you mean %q?", name, text.Nearest(name, names))
	}
	if name != "" {
		return nil, fmt.Errorf("--node names a node that is never disturbed: %s", reasons[0])
	}
	return nil, Skip("no worker can be spared: %s", strings.Join(reasons, "; "))
}

// protected says why a node must be left alone, or returns "".
func protected(c *state.Cluster, node *corev1.Node) string {
	pool, _ := c.PoolOf(node)
	switch {
	case state.IsControlPlane(node):
		return "is a control-plane node"
	case !state.IsLinux(node):
		return "is a Windows node"
	case !slices.Equal(state.Roles(node.Labels), []string{"worker"}) || (len(c.Pools) > 0 && (pool == nil || pool.Name != "worker")):
		// Without its labels it would fall into the worker pool, which would drain and reboot it.
		return "is not a plain member of the worker pool"
	case strings.Contains(node.Status.NodeInfo.OSImage, "Red Hat Enterprise Linux") && !strings.Contains(node.Status.NodeInfo.OSImage, "CoreOS"):
		return "runs RHEL, not CoreOS"
	case !slices.ContainsFunc(state.Sorted(c.Nodes), func(other *corev1.Node) bool { return other.Name != node.Name && takesWork(other) }):
		return "is the last worker that can take pods"
	case node.Spec.Unschedulable:
		return "is cordoned"
	}
	host := c.Find(state.Existing(node))
	for _, check := range judge.Of(stage.Instance, stage.CloudProvider, stage.MachineLink, stage.Ready, stage.ServingCSR, stage.MachineConfig) {
		if verdict := check.Judge(host); !verdict.Met() {
			return "is already unhealthy: " + verdict.Cause
		}
	}
	return ""
}

func takesWork(node *corev1.Node) bool {
	_, disposable := node.Labels[ledger.MarkLabel]
	repels := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule })
	return state.IsWorker(node) && state.IsReady(node) && !node.Spec.Unschedulable && !repels && !disposable
}

// irreplaceablePod names a pod that nothing would bring back after a drain.
func irreplaceablePod(ctx context.Context, s *site.Site, node *corev1.Node) (string, error) {
	pods, err := drain.Movable(ctx, s.Cluster.Kube, node.Name)
	for _, pod := range pods {
		// OLM re-creates its catalog pods, which have an owner but no controller.
		if ours := s.Ledger != nil && pod.Namespace == s.Ledger.Name(); !ours && len(pod.OwnerReferences) == 0 {
			return fmt.Sprintf("runs pod %s/%s, which nothing would re-create", pod.Namespace, pod.Name), nil
		}
	}
	return "", err
}

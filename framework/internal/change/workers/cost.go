package workers

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/facts"
)

// cost is what the owners of a worker's pods pay when it is drained.
type cost struct {
	node *corev1.Node
	// bound names the volumes that no other node can reach, whose pods stay down until this one is back.
	bound []string
	// protected counts the pods that a disruption budget does not let go now.
	protected int
	grace     time.Duration
	pods      int
}

func compareCosts(a, b cost) int {
	return cmp.Or(
		len(a.bound)-len(b.bound),
		a.protected-b.protected,
		cmp.Compare(a.grace, b.grace),
		len(a.node.Status.VolumesAttached)-len(b.node.Status.VolumesAttached),
		a.pods-b.pods,
	)
}

func (c cost) isNothing() bool { return len(c.bound)+len(c.node.Status.VolumesAttached)+c.pods == 0 }

func (c cost) String() string {
	volumes := "no volume bound to it"
	if len(c.bound) > 0 {
		volumes = "volumes bound to it (" + strings.Join(c.bound, ", ") + ")"
	}
	if c.pods == 0 {
		return volumes + " and no pod to move"
	}
	return fmt.Sprintf("%s and pods to move: %d in all, %d held by a disruption budget, with grace periods of up to %s",
		volumes, c.pods, c.protected, c.grace)
}

// costOf returns what draining a worker would cost. If its pods rule a drain out, why says so.
func costOf(
	ctx context.Context, client *change.Client, node *corev1.Node, bound []string, deletesNode bool,
) (_ cost, why string, err error) {
	all, err := change.PodsOn(ctx, client.Cluster.Kube, node.Name)
	if err != nil {
		return cost{}, "", err
	}
	running := slices.DeleteFunc(all, func(pod corev1.Pod) bool { return change.HasFinished(pod) || client.OwnsPod(pod) })
	if limit := node.Status.Allocatable.Pods().Value(); limit > 0 && int64(len(running)) >= limit {
		return cost{}, "is at its pod limit, and rejects pods", nil
	}
	movable := slices.DeleteFunc(slices.Clone(running), func(pod corev1.Pod) bool { return !change.IsMovable(pod) })
	removed := movable
	if deletesNode { // A drain leaves the DaemonSets' pods, but they are collected with a deleted Node.
		removed = running
	}
	if losses := client.Losses(removed); len(losses) > 0 {
		return cost{}, "holds somebody's data or work (" + strings.Join(losses, ", ") + ")", nil
	}
	protected, err := change.ProtectedPods(ctx, client.Cluster.Kube, movable)
	return cost{node: node, bound: bound, protected: len(protected), grace: change.LongestGrace(movable), pods: len(movable)}, "", err
}

// boundVolumes returns, by node, the claimed volumes whose node affinity admits that worker and no other.
func boundVolumes(ctx context.Context, client *change.Client, nodes []*corev1.Node) (map[string][]string, error) {
	volumes, err := client.Cluster.Kube.CoreV1().PersistentVolumes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing PersistentVolumes: %w", err)
	}
	workers := slices.DeleteFunc(slices.Clone(nodes), func(node *corev1.Node) bool { return !facts.IsWorker(node) })
	bound := map[string][]string{}
	for _, volume := range volumes.Items {
		claim, affinity := volume.Spec.ClaimRef, volume.Spec.NodeAffinity
		if claim == nil || affinity == nil || affinity.Required == nil {
			continue
		}
		selector := nodeaffinity.NewLazyErrorNodeSelector(affinity.Required)
		admits := func(node *corev1.Node) bool {
			matches, _ := selector.Match(node) // A term that cannot be parsed matches nothing, as for the scheduler.
			return matches
		}
		if i := slices.IndexFunc(workers, admits); i >= 0 && !slices.ContainsFunc(workers[i+1:], admits) {
			bound[workers[i].Name] = append(bound[workers[i].Name], claim.Namespace+"/"+claim.Name)
		}
	}
	return bound, nil
}

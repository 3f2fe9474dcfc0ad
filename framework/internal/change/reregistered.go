package change

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

// productLabel matches the labels that the kubelet and the cloud provider give a new Node.
// To restore one early would hide that they had not.
var productLabel = regexp.MustCompile(`^((beta\.|failure-domain\.beta\.|topology\.|node-role\.)?kubernetes\.io/|` +
	`node\.kubernetes\.io/instance-type$|node\.openshift\.io/)`)

// ProtectOnReturn waits for a borrowed worker's deleted Node to register again, and at once gives the new Node what decides who may use it:
// its taints and its owners' labels. Annotations wait for the end of the scenario, as rebuilding them is what is under test.
func (c *Client) ProtectOnReturn(ctx context.Context, borrowed ledger.Entry) error {
	saved := borrowed.Worker
	var node *corev1.Node
	err := c.Timeline.Until(ctx, func(current *state.Cluster) bool {
		node = current.Nodes[saved.Name]
		return node != nil && node.UID != saved.UID
	})
	if err != nil {
		return err
	}
	if isAnotherHost(node, saved) {
		return nil
	}
	labels := maps.Clone(saved.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return productLabel.MatchString(key) })
	if err := c.addToNewNode(ctx, node, saved.Taints, labels); err != nil {
		return fmt.Errorf("restoring the taints and labels of %s: %w", saved.Name, err)
	}
	intruders, err := c.intruders(ctx, node.Name, saved.Taints)
	if err != nil {
		return err
	}
	// Restoring the worker waits for these pods to go, and names any that must not be evicted.
	Evict(ctx, c.Cluster.Kube, slices.DeleteFunc(intruders, func(pod corev1.Pod) bool { return lossOf(pod) != "" }))
	return cluster.IgnoreNotFound(c.keepFromAutoscaler(ctx, borrowed.Scenario, node))
}

// intruders returns other people's pods on a node that one of those taints would have kept off it. NoSchedule evicts nothing.
func (c *Client) intruders(ctx context.Context, node string, taints []corev1.Taint) ([]corev1.Pod, error) {
	if len(taints) == 0 {
		return nil, nil
	}
	pods, err := PodsOn(ctx, c.Cluster.Kube, node)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
		repelled := slices.ContainsFunc(taints, func(taint corev1.Taint) bool { return repels(taint, pod) })
		return static || HasFinished(pod) || c.OwnsPod(pod) || !repelled
	}), err
}

func repels(taint corev1.Taint, pod corev1.Pod) bool {
	const withComparisons = true // The API server admits Lt and Gt only where the scheduler knows them.
	tolerates := func(toleration corev1.Toleration) bool {
		return toleration.ToleratesTaint(klog.Background(), &taint, withComparisons)
	}
	return taint.Effect != corev1.TaintEffectPreferNoSchedule && !slices.ContainsFunc(pod.Spec.Tolerations, tolerates)
}

// evictIntruders removes the pods that came while a Node lacked its taints.
func (c *Client) evictIntruders(ctx context.Context, saved *ledger.Worker) error {
	node, err := c.Cluster.Kube.CoreV1().Nodes().Get(ctx, saved.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading its Node: %w", err)
	}
	// A taint that somebody has changed since is theirs, and so is what it lets in.
	restored := slices.DeleteFunc(slices.Clone(saved.Taints), func(taint corev1.Taint) bool {
		unchanged := func(has corev1.Taint) bool { return has.MatchTaint(&taint) && has.Value == taint.Value }
		return !slices.ContainsFunc(node.Spec.Taints, unchanged)
	})
	list := func(ctx context.Context) ([]corev1.Pod, error) { return c.intruders(ctx, node.Name, restored) }
	found, err := list(ctx)
	if len(found) == 0 {
		return err
	}
	if err := c.evictOnce(ctx, node, found, list); err != nil {
		return fmt.Errorf("evicting the pods that came while it lacked its taints: %w", err)
	}
	return nil
}

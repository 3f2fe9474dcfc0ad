package undo

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/host"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/pods"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// restart disarms a restart whose Node was never deleted. Otherwise the restart is what brings
// the node back, and the borrowed worker's entry waits for that.
func restart(ctx context.Context, s *site.Site, entry ledger.Entry) error {
	armed := entry.Restart
	node, err := s.Cluster.Kube.CoreV1().Nodes().Get(ctx, armed.Node, metav1.GetOptions{})
	if err != nil || node.UID != armed.UID || s.Cluster.Now().Sub(entry.At) > host.SpentAfter {
		return cluster.IgnoreNotFound(err)
	}
	ctx, cancel := bounded(ctx, s)
	defer cancel()
	return host.Disarm(ctx, &pods.Space{Cluster: s.Cluster, Namespace: armed.Namespace, Image: armed.Image}, armed.Node, armed.Unit)
}

func worker(ctx context.Context, s *site.Site, saved *ledger.Worker) error {
	nodes := s.Cluster.Kube.CoreV1().Nodes()
	// The API is asked, as the timeline may not have heard of a deletion that has only just happened.
	limited, cancel := context.WithTimeoutCause(ctx, s.Budgets[stage.Registered],
		fmt.Errorf("its Node has not come back: run systemctl restart kubelet on %s", saved.Name))
	defer cancel()
	if err := cluster.Until(limited, nodes, saved.Name, func(node *corev1.Node) bool { return node != nil }); err != nil {
		return fmt.Errorf("waiting for its Node: %w", err)
	}
	var restored *corev1.Node
	if err := cluster.Insist(func() error {
		node, err := nodes.Get(ctx, saved.Name, metav1.GetOptions{})
		if err == nil {
			restore(node, saved)
			restored, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
		}
		return err
	}); err != nil {
		return fmt.Errorf("restoring its labels and taints: %w", err)
	}
	_, err := s.Await(ctx, wait.Request{Target: state.Existing(restored), Checks: judge.Of(stage.CloudProvider, stage.MachineLink, stage.Ready)})
	return err
}

// restore puts back what is missing. What someone has set since is left as it is.
func restore(node *corev1.Node, saved *ledger.Worker) {
	node.Spec.Unschedulable = false
	for key, value := range saved.Labels {
		if !metav1.HasLabel(node.ObjectMeta, key) {
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
	}
	for key, value := range saved.Annotations {
		if !metav1.HasAnnotation(node.ObjectMeta, key) {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value)
		}
	}
	for _, taint := range saved.Taints {
		if !slices.ContainsFunc(node.Spec.Taints, func(has corev1.Taint) bool { return has.MatchTaint(&taint) }) {
			node.Spec.Taints = append(node.Spec.Taints, taint)
		}
	}
}

func healthCheck(ctx context.Context, s *site.Site, entry ledger.Entry) error {
	client := s.Cluster.MachineAPI.MachineHealthChecks(cluster.MachineNamespace)
	check, err := client.Get(ctx, entry.HealthCheck.Name, metav1.GetOptions{})
	if err != nil || check.Annotations[site.PausedAnnotation] != ledger.NameOf(entry.Run) {
		return cluster.IgnoreNotFound(err)
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:null}}}`, site.PausedAnnotation)
	_, err = client.Patch(ctx, check.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return cluster.IgnoreNotFound(err)
}

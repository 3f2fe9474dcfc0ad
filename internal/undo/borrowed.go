package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/drain"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// worker restores a borrowed worker. One that somebody has replaced or removed needs nothing more.
func worker(ctx context.Context, s *site.Site, saved *ledger.Worker) error {
	node, err := awaitReturn(ctx, s, saved)
	if node == nil {
		return err
	}
	nodes := s.Cluster.Kube.CoreV1().Nodes()
	// The Node that was borrowed has lost nothing, so what it lacks now was taken off on purpose.
	if node.UID != saved.UID {
		if err := cluster.Insist(func() error {
			if node, err = nodes.Get(ctx, saved.Name, metav1.GetOptions{}); err == nil {
				restore(node, saved)
				_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
			}
			return err
		}); err != nil {
			return fmt.Errorf("restoring its labels and taints: %w", err)
		}
	}
	if err := drain.Uncordon(ctx, s.Cluster.Kube, saved.Name); err != nil {
		return err
	}
	// Any cordon that is left is somebody else's, and a wait accepts one that its target has had from the start.
	node.Spec.Unschedulable = true
	_, err = s.Await(ctx, wait.Request{Target: state.Existing(node), Checks: judge.Of(stage.CloudProvider, stage.MachineLink, stage.Ready)})
	return err
}

// awaitReturn returns a borrowed worker's Node once it has one, or nil if the host is no longer meant to have one.
// It asks the API, as the timeline may not have heard of a deletion that has only just happened.
func awaitReturn(ctx context.Context, s *site.Site, saved *ledger.Worker) (*corev1.Node, error) {
	for deadline := time.Now().Add(s.Budgets[stage.Registered]); ; {
		node, err := s.Cluster.Kube.CoreV1().Nodes().Get(ctx, saved.Name, metav1.GetOptions{})
		if cluster.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading its Node: %w", err)
		} else if err != nil || node.DeletionTimestamp != nil {
			node = nil
		}
		if gone, err := replaced(ctx, s, saved, node); gone || err != nil {
			return nil, err
		}
		switch {
		case node != nil:
			return node, nil
		case time.Now().After(deadline) && removedByOthers(s, saved):
			return nil, nil
		case time.Now().After(deadline):
			return nil, fmt.Errorf("its Node has not come back: run systemctl restart kubelet on %s", saved.Name)
		}
		if err := cluster.Sleep(ctx, time.Second); err != nil {
			return nil, err
		}
	}
}

// replaced reports whether the borrowed host itself has gone or is going. Its Node, which may be nil, is then a successor's.
func replaced(ctx context.Context, s *site.Site, saved *ledger.Worker, node *corev1.Node) (bool, error) {
	if saved.Machine != "" {
		machine, err := s.Cluster.MachineAPI.Machines(cluster.MachineNamespace).Get(ctx, saved.Machine, metav1.GetOptions{})
		if cluster.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("reading its Machine: %w", err)
		}
		return err != nil || machine.DeletionTimestamp != nil || (node == nil && state.Phase(machine) == machinev1.PhaseFailed), nil
	}
	if saved.ProviderID == "" {
		return false, nil
	}
	if node != nil {
		return node.Spec.ProviderID != "" && !strings.EqualFold(node.Spec.ProviderID, saved.ProviderID), nil
	}
	var instance platform.Instance
	if inspector, err := s.Provider(ctx); err == nil {
		instance, _ = inspector.Instance(ctx, platform.Ref{ProviderID: saved.ProviderID}) // With no answer, the wait goes on.
	}
	return instance.State == platform.Gone, nil
}

// removedByOthers is for a Node that has stayed away: the run did not delete it, and no Machine expects it back.
func removedByOthers(s *site.Site, saved *ledger.Worker) (removed bool) {
	if saved.UID != "" {
		return saved.Machine == "" && !saved.NodeDeleted
	}
	// The first release wrote down neither. Where every worker has a Machine, this one's would still name it.
	s.Timeline.Read(func(c *state.Cluster) {
		removed = len(c.Machines) > 0 && !slices.ContainsFunc(c.Hosts(), func(host state.Host) bool {
			return host.Name == saved.Name || (host.Node != nil && state.IsWorker(host.Node) && host.Machine == nil)
		})
	})
	return removed
}

// restore puts back what is missing. What someone has set since is left as it is.
func restore(node *corev1.Node, saved *ledger.Worker) {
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

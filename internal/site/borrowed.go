package site

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/state"
)

var (
	// controllerKey matches the annotations that controllers keep their state in. They must write those afresh on a new Node.
	controllerKey = regexp.MustCompile(`^((machineconfiguration|machine|tuned|sriovnetwork|cloud\.network|network)\.openshift\.io|k8s\.ovn\.org|` +
		`(csi\.volume|volumes|alpha|node\.alpha|nfd\.node)\.kubernetes\.io|cluster\.x-k8s\.io|metal3\.io)/`)
	// handTool matches the programs with which people and their playbooks edit a Node. The web console writes as Mozilla.
	handTool = regexp.MustCompile(`^(oc|kubectl.*|Mozilla|OpenAPI-Generator|Terraform|argocd-.*)(\.exe)?$`)
	// daemonState is never restored, whoever last edited it: rebuilding it is what is under test.
	daemonState = []string{
		state.CurrentConfig, state.DesiredConfig, state.ConfigState, state.ConfigReason, state.DesiredDrain, state.LastAppliedDrain,
	}
)

// Borrow writes down what an existing worker would lose by being deleted, and returns the entry.
func (s *Site) Borrow(ctx context.Context, scenario string, chosen *corev1.Node) (ledger.Entry, error) {
	// The timeline's copy lacks the managed fields, which say who set each annotation.
	node, err := s.Cluster.Kube.CoreV1().Nodes().Get(ctx, chosen.Name, metav1.GetOptions{})
	if err != nil {
		return ledger.Entry{}, fmt.Errorf("reading Node %s: %w", chosen.Name, err)
	}
	if node.UID != chosen.UID || node.Spec.Unschedulable {
		return ledger.Entry{}, fmt.Errorf("somebody else has just cordoned or replaced the worker\n\n  %s", node.Name)
	}
	saved := &ledger.Worker{
		Name: node.Name, UID: node.UID, ProviderID: node.Spec.ProviderID, Labels: node.Labels, Annotations: maps.Clone(node.Annotations),
		Taints: slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			return state.IsSystemTaint(taint) || taint.Key == state.AutoscalerCandidateTaint
		}),
	}
	maps.DeleteFunc(saved.Annotations, func(key, _ string) bool {
		byHand := handTool.MatchString(string(state.WriterOf(node, "f:metadata", "f:annotations", "f:"+key)))
		return slices.Contains(daemonState, key) || (controllerKey.MatchString(key) && !byHand)
	})
	if machine := s.Timeline.Find(state.Existing(node)).Machine; machine != nil {
		saved.Machine = machine.Name
	}
	return s.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Worker: saved})
}

// StillDrained refuses a borrowed worker that somebody has uncordoned since its drain, as their pods may be back on it.
func (s *Site) StillDrained(ctx context.Context, name string) error {
	node, err := s.Cluster.Kube.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading Node %s: %w", name, err)
	}
	return stillDrained(node)
}

func stillDrained(node *corev1.Node) error {
	if !node.Spec.Unschedulable || state.CordonedBy(node).IsStranger() {
		return fmt.Errorf("somebody else has lifted the borrowed worker's cordon, so it is left alone\n\n  %s", node.Name)
	}
	return nil
}

// DeleteBorrowedNode deletes a borrowed worker's Node, unless it has a finalizer. A finalizer's
// controller takes the deletion for the end of the host: LVM Storage then deletes the node's claims.
func (s *Site) DeleteBorrowedNode(ctx context.Context, borrowed ledger.Entry) error {
	saved := *borrowed.Worker
	saved.NodeDeleted = true
	if err := s.Ledger.Amend(ctx, borrowed.ID, func(entry *ledger.Entry) { entry.Worker = &saved }); err != nil {
		return err
	}
	nodes := s.Cluster.Kube.CoreV1().Nodes()
	return cluster.Insist(func() error {
		node, err := nodes.Get(ctx, saved.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err), err == nil && node.UID != saved.UID:
			return nil
		case err != nil:
			return fmt.Errorf("reading Node %s: %w", saved.Name, err)
		case len(node.Finalizers) > 0:
			return fmt.Errorf("the worker has been given a finalizer, so its Node is not deleted\n\n  %s has %s", node.Name, strings.Join(node.Finalizers, ", "))
		}
		if err := stillDrained(node); err != nil {
			return err
		}
		// The version is a precondition too, so that no finalizer can come between the look and the deletion.
		unchanged := &metav1.Preconditions{UID: &node.UID, ResourceVersion: &node.ResourceVersion}
		return cluster.IgnoreNotFound(nodes.Delete(ctx, node.Name, metav1.DeleteOptions{Preconditions: unchanged}))
	})
}

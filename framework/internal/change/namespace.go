package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// PodImage returns the image that the run's pods use.
func (s *Client) PodImage(ctx context.Context) (string, error) {
	if s.Image != "" {
		return s.Image, nil
	}
	return pods.DaemonImage(ctx, s.Cluster)
}

// Pods returns the run's namespace, making it on first use.
func (s *Client) Pods(ctx context.Context) (*pods.Space, error) {
	s.spaceMu.Lock()
	defer s.spaceMu.Unlock()
	if s.space != nil {
		return s.space, nil
	}
	image, err := s.PodImage(ctx)
	if err != nil {
		return nil, err
	}
	name := s.Ledger.Name()
	if nth := s.common().spaces.Add(1); nth > 1 { // The first is another client's, or may still be terminating.
		name = fmt.Sprintf("%s-%d", name, nth)
	}
	if _, err := s.Ledger.Record(ctx, ledger.Entry{Namespace: &ledger.Namespace{Name: name}}); err != nil {
		return nil, err
	}
	s.space, err = pods.Prepare(ctx, s.Cluster, name, s.Ledger.Mark(), image)
	return s.space, err
}

// LostNamespace returns the name of the run's namespace if it has been deleted, and otherwise "".
// It reports each loss once, and the next call of Pods makes a new namespace.
func (s *Client) LostNamespace(ctx context.Context) (string, error) {
	s.spaceMu.Lock()
	defer s.spaceMu.Unlock()
	if s.space == nil {
		return "", nil
	}
	if deleted, err := s.space.Deleted(ctx); !deleted {
		return "", err
	}
	name := s.space.Namespace
	s.space = nil
	return name, nil
}

// LeaveNamespace returns the ledger's entry for this client's namespace, if it has one. The next call of Pods makes another.
func (s *Client) LeaveNamespace() []ledger.Entry {
	s.spaceMu.Lock()
	defer s.spaceMu.Unlock()
	space := s.space
	s.space = nil
	return slices.DeleteFunc(s.Ledger.Own(), func(entry ledger.Entry) bool {
		return space == nil || entry.Namespace == nil || entry.Namespace.Name != space.Namespace
	})
}

// OwnsPod reports whether a pod is in a namespace of this run's, or of an earlier run's that is still in the ledger.
func (s *Client) OwnsPod(pod corev1.Pod) bool { return s.isRunsName(pod.Namespace) }

func (s *Client) isRunsName(name string) bool {
	if s.Ledger == nil {
		return false
	}
	return strings.HasPrefix(name, s.Ledger.Name()) ||
		slices.ContainsFunc(s.Ledger.Entries(), func(entry ledger.Entry) bool { return strings.HasPrefix(name, ledger.NameOf(entry.Run)) })
}

func (s *Client) undoNamespace(ctx context.Context, entry ledger.Entry) error {
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	core, name := s.Cluster.Kube.CoreV1(), entry.Namespace.Name
	found, err := core.Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil || !ours(found, entry) {
		return cluster.IgnoreNotFound(err)
	}
	if found.DeletionTimestamp == nil {
		if err := s.refuseNamespaceInUse(ctx, name); err != nil {
			return err
		}
	}
	// A pod on a dead node would hold the namespace for ever.
	err = core.Pods(name).DeleteCollection(ctx, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}, metav1.ListOptions{})
	if cluster.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting its pods: %w", err)
	}
	if err := cluster.DeleteExactly(ctx, found, core.Namespaces().Delete); err != nil {
		return err
	}
	return cluster.Until(ctx, core.Namespaces(), name, func(now *corev1.Namespace) bool { return now == nil || now.UID != found.UID })
}

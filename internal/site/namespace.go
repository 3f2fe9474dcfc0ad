package site

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/pods"
)

// PodImage returns the image that the run's pods use.
func (s *Site) PodImage(ctx context.Context) (string, error) {
	if s.Image != "" {
		return s.Image, nil
	}
	return pods.DaemonImage(ctx, s.Cluster)
}

// Pods returns the run's namespace, making it on first use.
func (s *Site) Pods(ctx context.Context) (*pods.Space, error) {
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
	if s.spaces++; s.spaces > 1 { // The first may still be terminating.
		name = fmt.Sprintf("%s-%d", name, s.spaces)
	}
	if _, err := s.Ledger.Record(ctx, ledger.Entry{Namespace: &ledger.Namespace{Name: name}}); err != nil {
		return nil, err
	}
	s.space, err = pods.Prepare(ctx, s.Cluster, name, s.Ledger.Mark(), image)
	return s.space, err
}

// LostNamespace returns the name of the run's namespace if it has been deleted, and otherwise "".
// Having said so once, it leaves the next call of Pods to make another.
func (s *Site) LostNamespace(ctx context.Context) (string, error) {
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

// OwnsPod reports whether a pod is in one of the run's namespaces.
func (s *Site) OwnsPod(pod corev1.Pod) bool {
	return s.Ledger != nil && strings.HasPrefix(pod.Namespace, s.Ledger.Name())
}

package audit

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	// pageSize keeps a page of Nodes, with their lists of images, to a few MB.
	pageSize = 250
	// retryFor is short: someone is waiting at a terminal, and asking again costs nothing.
	retryFor = 15 * time.Second
)

// Live audits a running cluster by its API server's clock. It only lists.
func Live(ctx context.Context, c *cluster.Cluster, options Options) (*Report, error) {
	snapshot := &snapshot{cluster: state.New(c.Platform())}
	snapshot.cluster.Taken = c.Now()
	group, ctx := errgroup.WithContext(cluster.WithRetryFor(ctx, retryFor))
	for _, resource := range state.Resources() {
		if !resource.WatchedOnly && c.Serves(resource.Group) {
			group.Go(func() error { return snapshot.list(ctx, c, resource) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	report := Judge(snapshot.cluster, options)
	report.Cluster.ID, report.Cluster.Version = c.ID(), c.Version.Status.Desired.Version
	return report, nil
}

type snapshot struct {
	mu      sync.Mutex
	cluster *state.Cluster
}

func (s *snapshot) update(change func(*state.Cluster)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s.cluster)
}

func (s *snapshot) list(ctx context.Context, from *cluster.Cluster, resource state.Resource) error {
	client, err := from.ListWatch(resource)
	if err != nil {
		return err
	}
	kind, pages := resource.Name, pager.New(client.ListWithContext)
	pages.PageSize, pages.PageBufferSize = pageSize, 1
	err = pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		if object, ok := item.(state.Object); ok {
			s.update(func(c *state.Cluster) { c.Add(object) })
		}
		return nil
	})
	switch {
	case err == nil:
	case kind != state.Nodes && apierrors.IsNotFound(err):
		// A hosted cluster serves some of a group's kinds and not others.
	case kind != state.Nodes && apierrors.IsForbidden(err):
		s.update(func(c *state.Cluster) { c.Gaps[kind] = state.Partial })
	default:
		return fmt.Errorf("listing %s: %w", kind, err)
	}
	return nil
}

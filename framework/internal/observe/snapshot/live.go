package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/state"
)

// pageSize keeps a page of Nodes, with their lists of images, to a few MB.
const pageSize = 250

// Take lists a running cluster, by its API server's clock. It reads no evidence.
func Take(ctx context.Context, from *cluster.Connection) (*Snapshot, error) {
	c := state.New(from.Platform())
	c.Taken = from.Now()
	s := New(c)
	s.Infrastructure, s.Version = from.Infrastructure, from.Version
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, kind := range Kinds {
		if kind.Use == Describes || kind.Use == Explains || !from.Serves(kind.Group) {
			continue
		}
		group.Go(func() error {
			err := list(ctx, from, kind, func(object state.Object) {
				mu.Lock()
				defer mu.Unlock()
				s.Add(object)
			})
			mu.Lock()
			defer mu.Unlock()
			return s.allowFor(kind, err)
		})
	}
	err := group.Wait()
	s.LeasesRead = from.Serves(Leases.Group) && !slices.Contains(s.Unread, Leases)
	slices.SortFunc(s.Unread, func(a, b *Kind) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return s, err
}

// allowFor notes a list's error as a gap, or returns it if no audit can be made.
func (s *Snapshot) allowFor(kind *Kind, err error) error {
	switch {
	case err == nil:
	case kind != Nodes && apierrors.IsNotFound(err):
		// A hosted cluster serves some of a group's kinds and not others.
	case kind.Use == Surrounds, kind.Use == TellsOfRuns:
		s.Unread = append(s.Unread, kind)
	case kind != Nodes && apierrors.IsForbidden(err):
		s.Cluster.Gaps[kind.Name] = state.Partial
	default:
		return fmt.Errorf("listing %s: %w", kind.Name, err)
	}
	return nil
}

func list(ctx context.Context, from *cluster.Connection, kind *Kind, each func(state.Object)) error {
	page := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// Which versions Cluster API serves depends on the release.
		resource := kind.GroupVersion().WithResource(kind.Plural)
		found, err := from.Dynamic.Resource(resource).Namespace(kind.Namespace).List(ctx, options)
		if apierrors.IsNotFound(err) {
			resource.Version = "v1beta2"
			return from.Dynamic.Resource(resource).Namespace(kind.Namespace).List(ctx, options)
		}
		return found, err
	}
	if kind != ClusterAPIMachines {
		client, err := from.ListWatch(kind.Resource)
		if err != nil {
			return err
		}
		page = client.ListWithContext
	}
	pages := pager.New(page)
	pages.PageSize, pages.PageBufferSize = pageSize, 1
	return pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		if object, ok := item.(state.Object); ok {
			each(object)
		}
		return nil
	})
}

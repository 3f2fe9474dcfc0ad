package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// pageSize keeps a page of Nodes, with their lists of images, to a few MB.
const pageSize = 250

// Take lists a running cluster, by its API server's clock. It reads no events or logs.
func Take(ctx context.Context, from *cluster.Connection) (*Snapshot, error) {
	c := state.New(from.Platform())
	c.Taken = from.Now()
	s := New(c)
	s.Infrastructure, s.Version = from.Infrastructure, from.Version
	var mu sync.Mutex
	add := func(object state.Object) {
		mu.Lock()
		defer mu.Unlock()
		s.Add(object)
	}
	group, ctx := errgroup.WithContext(ctx)
	read := func(kind *Kind, listAll func() (missing *Kind, _ error)) {
		if from.Serves(kind.Group) {
			group.Go(func() error {
				missing, err := listAll()
				mu.Lock()
				defer mu.Unlock()
				return s.allowFor(missing, err)
			})
		}
	}
	for _, kind := range Kinds {
		switch {
		case kind == ClusterAPIMachines:
			read(kind, func() (*Kind, error) { return listClusterAPI(ctx, from, add) })
		case kind.Group == clusterapi.InfrastructureGroup && !isOwnProvider(from, kind):
		case kind.Use != Describes && kind.Use != Explains:
			read(kind, func() (*Kind, error) { return kind, list(ctx, from, kind, add) })
		}
	}
	read(systemPods, func() (*Kind, error) { return systemPods, listSystemPods(ctx, from, add) })
	err := group.Wait()
	s.LeasesRead = from.Serves(Leases.Group) && !slices.Contains(s.Unread, Leases)
	slices.SortFunc(s.Unread, func(a, b *Kind) int { return strings.Compare(string(a.Name), string(b.Name)) })
	return s, err
}

// isOwnProvider reports whether a kind is that of the cluster's provider. The providers' group is also served without Cluster API.
func isOwnProvider(from *cluster.Connection, kind *Kind) bool {
	return from.Serves(clusterapi.Group) && kind.Kind == clusterapi.ProviderKind(from.Platform())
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

// These stand for a part of a kind, which a user may be refused while they get the rest.
var (
	guestMachines = &Kind{
		Resource: store.Resource{Name: "Cluster API Machines outside " + state.ClusterAPINamespace}, Use: Surrounds, Stage: stage.Instance,
	}
	systemPods = &Kind{
		Resource: store.Resource{Name: "system pods", GroupVersionKind: corev1.SchemeGroupVersion.WithKind("Pod"), Plural: "pods"},
		Use:      Surrounds, Stage: stage.Ready,
	}
)

// in returns a kind that is listed in one namespace only.
func (k Kind) in(namespace string) *Kind {
	k.Namespace = namespace
	return &k
}

// listClusterAPI makes do with the cluster's own Machines if it may not list them all. It returns what its error is about.
func listClusterAPI(ctx context.Context, from *cluster.Connection, each func(state.Object)) (missing *Kind, _ error) {
	err := list(ctx, from, ClusterAPIMachines, each)
	if apierrors.IsForbidden(err) && list(ctx, from, ClusterAPIMachines.in(state.ClusterAPINamespace), each) == nil {
		return guestMachines, err
	}
	return ClusterAPIMachines, err
}

// listSystemPods takes one namespace after another, since a page of pods is large. It goes on past one that is refused.
func listSystemPods(ctx context.Context, from *cluster.Connection, each func(state.Object)) (refusal error) {
	for _, namespace := range systemNamespaces {
		if err := list(ctx, from, systemPods.in(namespace), each); apierrors.IsForbidden(err) {
			refusal = err
		} else if err != nil {
			return err
		}
	}
	return refusal
}

func list(ctx context.Context, from *cluster.Connection, kind *Kind, each func(state.Object)) error {
	page := func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// Which versions Cluster API serves depends on the release.
		return from.Dynamic.Resource(from.Preferred(kind.Group).WithResource(kind.Plural)).Namespace(kind.Namespace).List(ctx, options)
	}
	if !kind.Untyped {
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

package audit

import (
	"context"
	"fmt"
	"sync"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/state"
)

const (
	// pageSize keeps a page of Nodes, with their lists of images, to a few MB.
	pageSize = 250
	// patience is short: someone is waiting at a terminal, and asking again costs nothing.
	patience = 15 * time.Second
)

// Live audits a running cluster by its API server's clock. It only lists.
func Live(ctx context.Context, c *cluster.Cluster, options Options) (*Report, error) {
	snapshot := &snapshot{cluster: state.New(c.Platform())}
	snapshot.cluster.Taken = c.Now()
	group, ctx := errgroup.WithContext(cluster.WithPatience(ctx, patience))
	group.Go(func() error { return list(ctx, snapshot, state.Nodes, c.Kube.CoreV1().Nodes()) })
	group.Go(func() error {
		return list(ctx, snapshot, state.CSRs, c.Kube.CertificatesV1().CertificateSigningRequests())
	})
	if c.Serves(machinev1.GroupName) {
		group.Go(func() error {
			return list(ctx, snapshot, state.Machines, c.MachineAPI.Machines(cluster.MachineNamespace))
		})
	}
	if c.Serves(mcfgv1.GroupName) {
		group.Go(func() error { return list(ctx, snapshot, state.Pools, c.MCO.MachineConfigPools()) })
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

func list[L runtime.Object](ctx context.Context, s *snapshot, kind state.Kind, client cluster.Lister[L]) error {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.List(ctx, options)
	})
	pages.PageSize, pages.PageBufferSize = pageSize, 1
	err := pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		if object, ok := item.(metav1.Object); ok {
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

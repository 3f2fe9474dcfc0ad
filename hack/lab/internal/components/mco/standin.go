package mco

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
)

// syncDelay is how long the real pool and drain controllers wait after a change.
const syncDelay = 5 * time.Second

type standIn struct {
	operator
	// cordoned names the nodes that the controller has cordoned since it started. Only a fault relies on that.
	cordoned sync.Map
}

// NewStandIn returns the lab's own controllers, Ignition server and daemon.
func NewStandIn() component.Component { return &standIn{} }

// Start returns once hosts can fetch their configs.
func (s *standIn) Start(ctx context.Context, cluster *component.Cluster) error {
	if err := s.install(ctx, cluster); err != nil {
		return err
	}
	if err := errors.Join(s.publishStreams(ctx), s.render(ctx, "")); err != nil {
		return err
	}
	if err := s.startConfigNodes(ctx); err != nil {
		return err
	}
	return errors.Join(s.serveIgnition(ctx), openshift.ApplyTemplate(ctx, s.Client, daemonManifest, map[string]any{"Build": ""}),
		s.deployController(ctx, &component.Routines{Run: s.runControllers}))
}

func (s *standIn) runControllers(ctx context.Context) error {
	s.cordoned.Clear()
	node, pool := &corev1.Node{}, &mcfgv1.MachineConfigPool{}
	return s.run(ctx,
		s.kubeletGenerator().loop(),
		kube.Loop{Name: "render", Watch: []client.Object{pool, &mcfgv1.MachineConfig{}}, Delay: syncDelay, Sync: s.render},
		kube.Loop{Name: "pool", Watch: []client.Object{pool, node}, Delay: syncDelay, Sync: s.syncPools},
		kube.Loop{Name: "drain", Watch: []client.Object{node}, PerObject: true, Delay: syncDelay, Sync: s.syncDrain})
}

// eachPool calls f for every pool, whatever happens to the others.
func (s *standIn) eachPool(ctx context.Context, f func(pool *mcfgv1.MachineConfigPool, all []mcfgv1.MachineConfigPool) error) error {
	var pools mcfgv1.MachineConfigPoolList
	err := s.client.List(ctx, &pools)
	for _, pool := range pools.Items {
		if poolErr := f(pool.DeepCopy(), pools.Items); poolErr != nil {
			err = errors.Join(err, fmt.Errorf("pool %s: %w", pool.Name, poolErr))
		}
	}
	return err
}

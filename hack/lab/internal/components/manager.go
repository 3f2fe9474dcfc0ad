package components

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/process"
)

// controllerManager runs the real kube-controller-manager.
type controllerManager struct{ *process.Process }

func (*controllerManager) Name() component.Name { return component.ControllerManager }

func (m *controllerManager) Start(ctx context.Context, cluster *component.Cluster) error {
	m.Process = cluster.ControlPlane.Manager()
	return m.Process.Start(ctx)
}

// Ready looks for the first thing that its controllers make.
func (*controllerManager) Ready(ctx context.Context, cluster *component.Cluster) error {
	if err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{}); err != nil {
		return fmt.Errorf("the default ServiceAccount: %w", err)
	}
	return nil
}

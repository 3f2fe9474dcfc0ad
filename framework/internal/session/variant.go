package session

import (
	"context"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/result"
)

// VariantOf tells the job and the kind of cluster. It leaves blank what it cannot read, which costs no verdict.
func (s *Session) VariantOf(ctx context.Context, c *cluster.Connection) *result.Variant {
	variant := &result.Variant{
		Job:                s.Redactor.Clean(os.Getenv("JOB_NAME")),
		InfrastructureName: c.Infrastructure.Status.InfrastructureName,
		Topology:           string(c.Infrastructure.Status.ControlPlaneTopology),
	}
	// The control plane has one architecture, where the workers may have several. A hosted cluster has only workers.
	for _, selector := range []string{"node-role.kubernetes.io/master", ""} {
		nodes, err := c.Kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: selector, Limit: 1})
		if err == nil && len(nodes.Items) > 0 {
			variant.Architecture = nodes.Items[0].Labels[corev1.LabelArchStable]
			break
		}
	}
	return variant
}

// Describe names a cluster in the results.
func Describe(c *cluster.Connection) result.Cluster {
	desired := c.Version.Status.Desired
	return result.Cluster{ID: c.ID(), Version: desired.Version, Payload: desired.Image, Platform: string(c.Platform())}
}

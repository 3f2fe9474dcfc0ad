// Package preflight decides, reading only, what may be done to a cluster.
//
// A refusal that no waiting or setting would lift is a [*platform.NotApplicableError], and means
// a skip. Any other error means that the cluster could not be tested.
package preflight

import (
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/platform"
)

// suitableTopology refuses the kinds of cluster whose nodes must not be added to or disturbed.
func suitableTopology(ctx context.Context, client *change.Client) error {
	switch topology := client.Cluster.Infrastructure.Status.ControlPlaneTopology; topology {
	case configv1.HighlyAvailableTopologyMode, configv1.SingleReplicaTopologyMode:
	case configv1.ExternalTopologyMode:
		return platform.NotApplicable("the control plane is hosted, so nodes are managed from outside this cluster")
	default:
		return platform.NotApplicable("a cluster with control-plane topology %q is never disturbed", topology)
	}
	service, err := managedService(ctx, client.Cluster)
	if err != nil {
		return err
	}
	if service != "" {
		return platform.NotApplicable("this is a managed service (%s), whose nodes are its provider's", service)
	}
	return nil
}

func managedService(ctx context.Context, c *cluster.Connection) (string, error) {
	if c.Serves("aro.openshift.io") {
		return "ARO", nil
	}
	if status := c.Infrastructure.Status.PlatformStatus; status != nil && status.AWS != nil &&
		slices.Contains(status.AWS.ResourceTags, configv1.AWSResourceTag{Key: "red-hat-managed", Value: "true"}) {
		return "ROSA or OSD", nil
	}
	_, err := c.Kube.CoreV1().Namespaces().Get(ctx, "openshift-backplane", metav1.GetOptions{})
	if err == nil {
		return "ROSA or OSD", nil
	}
	if err = cluster.IgnoreNotFound(err); err != nil {
		return "", fmt.Errorf("finding out whether this is a managed service: %w", err)
	}
	return "", nil
}

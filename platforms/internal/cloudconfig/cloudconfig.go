// Package cloudconfig fetches the cluster's cloud provider config.
package cloudconfig

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/platform"
)

// Setting names the config in errors.
const Setting = "the cloud provider config in namespace openshift-config"

// Read returns the config's text, or nothing if the cluster has none. The text may hold a password.
func Read(ctx context.Context, cluster platform.Cluster) (string, error) {
	ref := cluster.Infrastructure.Spec.CloudConfig
	if ref.Name == "" {
		return "", nil
	}
	configMap, err := cluster.Kube.CoreV1().ConfigMaps("openshift-config").Get(ctx, ref.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("reading the cloud provider config: %w", err)
	}
	return strings.TrimSpace(strings.TrimPrefix(configMap.Data[ref.Key], "\ufeff")), nil
}

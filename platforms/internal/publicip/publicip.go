// Package publicip asks for a public address in the way that AWS and Azure share.
package publicip

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/providerspec"
)

// Request sets key to true in providerSpec, unless the cluster is private.
func Request(ctx context.Context, cluster platform.Cluster, providerSpec []byte, key string) ([]byte, error) {
	dns, err := cluster.Dynamic.Resource(configv1.GroupVersion.WithResource("dnses")).Get(ctx, "cluster", metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the cluster's DNS config: %w", err)
	}
	if zone, _, _ := unstructured.NestedFieldNoCopy(dns.Object, "spec", "publicZone"); zone == nil {
		return nil, &platform.NotApplicableError{Reason: "the cluster is private: its DNS config has no public zone"}
	}
	return providerspec.Set(providerSpec, key, true)
}

package vsphere

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const faultStaleName = "cloud-caches-vm-by-name"

// cachedByName remembers which VM each Node name stood for, as the real provider does. Under the
// fault it trusts that for a new Node, and then looks for the VM that the providerID names.
func cachedByName(faults provider.Faults, lookup cloudcontroller.Lookup) cloudcontroller.Lookup {
	var mu sync.Mutex
	known := map[string]cloudcontroller.Instance{}
	return func(ctx context.Context, node *corev1.Node) (cloudcontroller.Instance, error) {
		found, err := lookup(ctx, node)
		if err != nil {
			return found, err
		}
		mu.Lock()
		defer mu.Unlock()
		cached, ok := known[node.Name]
		switch {
		case !ok || cached.ProviderID == found.ProviderID || !faults.Active(faultStaleName):
			known[node.Name] = found
			return found, nil
		case node.Spec.ProviderID == "":
			return cached, nil
		}
		return cloudcontroller.Instance{}, cloudcontroller.ErrNotFound
	}
}

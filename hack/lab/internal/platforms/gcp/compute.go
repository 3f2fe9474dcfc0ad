package gcp

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/google/uuid"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/components/cloudcontroller"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// compute holds the instances, by their names.
type compute struct {
	// life is the lab's context, which outlasts the request that starts or deletes a host.
	life context.Context
	site provider.Site

	mu        sync.Mutex
	instances map[string]instance
}

type instance struct {
	name string
	spec *machinev1.GCPMachineProviderSpec
	host *power.Host
}

var statuses = map[power.State]string{
	power.Starting: "STAGING", power.Running: "RUNNING",
	power.Stopping: "STOPPING", power.Stopped: "TERMINATED", power.Deleting: "STOPPING",
}

func (i instance) providerID() string {
	return fmt.Sprintf("gce://%s/%s/%s", project, i.spec.Zone, i.name)
}

func (i instance) internalIP() corev1.NodeAddress {
	return corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: i.host.Spec.Address.String()}
}

func globalName(name string) string { return name + ".c." + project + ".internal" }

func (c *compute) live() map[string]instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.instances, func(_ string, i instance) bool { return i.host.State() == power.Deleted })
	return maps.Clone(c.instances)
}

func (c *compute) insert(ctx context.Context, name string, spec *machinev1.GCPMachineProviderSpec, userData []byte) error {
	address, err := c.site.Hosts.Lease(provider.MainSubnet)
	if err != nil {
		return fmt.Errorf("leasing an address: %w", err)
	}
	host, err := power.New(ctx, c.site.Hosts, provider.HostSpec{
		ID: name, Hostname: globalName(name), Address: address, UUID: uuid.NewString(), UserData: userData,
	})
	if err != nil {
		return err
	}
	host.Start(c.life)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.instances[name] = instance{name, spec, host}
	return nil
}

// lookup is the cloud controller's view. It finds an instance by the first label of its Node's name, and lists no DNS name.
func (c *compute) lookup(_ context.Context, node *corev1.Node) (cloudcontroller.Instance, error) {
	name, _, _ := strings.Cut(node.Name, ".")
	i, exists := c.live()[name]
	if !exists {
		return cloudcontroller.Instance{}, cloudcontroller.ErrNotFound
	}
	return cloudcontroller.Instance{
		ProviderID: i.providerID(), Type: i.spec.MachineType, Region: region, Zone: i.spec.Zone,
		Addresses: []corev1.NodeAddress{i.internalIP()},
	}, nil
}

package aws

import (
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

// The periods of a real cluster. The lab's controllers look far more often, and under the slow conditions see an old copy.
const (
	nodeResync    = 5 * time.Minute
	machineResync = 10 * time.Minute
)

// settlingTime passes between a Node's creation and its egress IP, so that its first certificate lacks that address.
const settlingTime = 15 * time.Second

// egressRange is reserved for documentation, and nothing in the lab routes to it.
var egressRange = netip.MustParsePrefix("198.51.100.0/24")

// egress is an instance's secondary private address, and the boot during which it was given one.
type egress struct {
	ip   netip.Addr
	boot string
}

// placeEgressIP does OVN-Kubernetes' part. It gives a worker an egress IP, and takes it away for good once the node has been down.
func (e *ec2) placeEgressIP(node *corev1.Node) {
	e.mu.Lock()
	defer e.mu.Unlock()
	n := slices.IndexFunc(e.instances, func(i *instance) bool { return i.providerID() == node.Spec.ProviderID })
	if _, worker := node.Labels["node-role.kubernetes.io/worker"]; n < 0 || !worker {
		return
	}
	switch held, boot := &e.instances[n].egress, node.Status.NodeInfo.BootID; {
	case !e.site.Faults.Active(fault.EgressIPs):
		*held = egress{}
	case held.boot == "" && kube.NodeReady(node) && time.Since(node.CreationTimestamp.Time) > settlingTime:
		octets := egressRange.Addr().As4()
		octets[3] = byte(n%250 + 1)
		*held = egress{netip.AddrFrom4(octets), boot}
	case held.boot != boot || !kube.NodeReady(node):
		held.ip = netip.Addr{}
	}
}

// nodeAddresses is what the cloud controller knows of an instance's addresses. It reads them afresh for a new Node.
func (e *ec2) nodeAddresses(node *corev1.Node, i instance) []corev1.NodeAddress {
	return e.nodeCopies.read(i, string(node.UID), nodeResync, e.site.Faults.Active(fault.NodeResyncsSlowly))
}

// machineAddresses is what the actuator knows. It reads them afresh until there is a Node, and then
// whenever the Machine's status is touched, as the nodelink controller does when readiness changes.
func (e *ec2) machineAddresses(m *machinev1.Machine, i instance) []corev1.NodeAddress {
	slow := e.site.Faults.Active(fault.MachineResyncsSlowly) && m.Status.NodeRef != nil
	return e.machineCopies.read(i, fmt.Sprint(m.Status.LastUpdated), machineResync, slow)
}

// copies holds the addresses that one controller last read, by instance.
type copies struct {
	mu   sync.Mutex
	last map[string]addressCopy
}

type addressCopy struct {
	addresses []corev1.NodeAddress
	taken     time.Time
	// occasion is a value whose change makes the controller read again.
	occasion string
}

func (c *copies) read(i instance, occasion string, period time.Duration, slow bool) []corev1.NodeAddress {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := c.last[i.id]; !slow || last.occasion != occasion || time.Since(last.taken) >= period {
		if c.last == nil {
			c.last = map[string]addressCopy{}
		}
		c.last[i.id] = addressCopy{i.addresses(), time.Now(), occasion}
	}
	return slices.Clone(c.last[i.id].addresses)
}

package live

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/nodelife/nodelife/framework/internal/clustertest"
	"github.com/nodelife/nodelife/framework/internal/statetest"
)

// host is an instance or a physical machine: what is true of a node, whatever the API says.
type host struct {
	name, ip, role string
	// machine and providerID are empty without the Machine API.
	machine, providerID string
	faults              sets.Set[Fault]

	powered, terminated bool
	bootID              string
	boots               int
	// config is the rendered config on the disk.
	config string
	// written lists the rendered configs whose content has really reached the host. It has that of the last.
	written []string
	// units are the transient units that wait to act, by name. Each reports whether it has acted.
	units map[string]func() bool

	// kubelet is nil while none runs. The next starts at startsAt, unless that is zero.
	kubelet               *kubeletProcess
	silentSince, startsAt time.Time
	client, serving       certificate
}

// launch makes a host and boots it, with the config that the machine-config server gives to its role.
func (c *Cluster) launch(role, machine string) *host {
	i := len(c.hosts)
	h := &host{name: NodeName(i), ip: statetest.IP(i), role: role, machine: machine, faults: sets.New(c.newHostFaults...)}
	if machine != "" {
		h.providerID = fmt.Sprintf("aws:///zone-a/i-%d", i)
	}
	h.config = c.servedConfig(role)
	h.written = []string{h.config}
	c.hosts = append(c.hosts, h)
	c.boot(h)
	return h
}

// boot starts a host, or starts it again.
func (c *Cluster) boot(h *host) {
	c.stopKubelet(h)
	h.powered = true
	h.boots++
	h.bootID = string(uuid.NewUUID())
	h.units = map[string]func() bool{}
	if !h.faults.Has(KubeletNeverStarts) {
		h.startsAt = time.Now().Add(c.options.BootTime)
		c.roundIn(c.options.BootTime)
	}
}

func (c *Cluster) stopKubelet(h *host) {
	if h.kubelet != nil {
		h.silentSince = time.Now()
		c.roundIn(c.options.NodeMonitorGrace)
	}
	h.kubelet, h.startsAt = nil, time.Time{}
}

func (c *Cluster) powerOff(h *host) {
	c.stopKubelet(h)
	h.powered, h.units = false, nil
}

func (c *Cluster) terminate(h *host) {
	c.powerOff(h)
	h.terminated = true
}

func (h *host) addresses() []corev1.NodeAddress {
	return []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: h.ip},
		{Type: corev1.NodeInternalDNS, Address: h.name},
		{Type: corev1.NodeHostName, Address: h.name},
	}
}

// findHost returns nil if no host matches.
func (c *Cluster) findHost(matches func(*host) bool) *host {
	if i := slices.IndexFunc(c.hosts, matches); i >= 0 {
		return c.hosts[i]
	}
	return nil
}

func (c *Cluster) hostNamed(name string) *host {
	return c.findHost(func(h *host) bool { return h.name == name })
}

// Reboots counts how often a host has booted after its first time.
func (c *Cluster) Reboots(node string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hostNamed(node).boots - 1
}

// Node returns the Node of that name, or nil.
func (c *Cluster) Node(name string) *corev1.Node {
	return clustertest.Get(c.Server, &corev1.Node{ObjectMeta: named(name)})
}

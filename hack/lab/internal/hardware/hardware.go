// Package hardware runs the lab's hosts. Each is a runc container with systemd
// as its first process, a directory for a disk, and a cable to the lab's router.
package hardware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nodelife/nodelife/hack/lab/internal/cgroup"
	"github.com/nodelife/nodelife/hack/lab/internal/ignition"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/tools"
)

// Config is what all hosts share.
type Config struct {
	Tools tools.Cache
	// Dir holds a directory for each host.
	Dir string
	// Share appears on every host as provider.ShareDir.
	Share  string
	Cgroup cgroup.Group
	// ExternalCloud makes kubelets leave their Node's initialisation to a cloud controller.
	ExternalCloud bool
	IPFamily      provider.IPFamily
	// ProxyKubeconfig is kube-proxy's kubeconfig file.
	ProxyKubeconfig []byte
	// FirstBoot may add files and units, which Ignition lays over the host's own config.
	FirstBoot func(host *Host, config *ignition.Config)
}

// Rack holds the hosts. It implements provider.Hosts.
type Rack struct {
	config Config
	// lifetime outlasts the call that powers a host on.
	lifetime  context.Context
	bootDelay atomic.Int64

	mu     sync.Mutex
	hosts  map[string]*Host
	leased map[netip.Addr]bool
	last   map[netip.Prefix]netip.Addr
	// hostnames outlive their hosts.
	hostnames []string
}

var _ provider.Hosts = (*Rack)(nil)

// NewRack returns an empty rack, whose hosts lose power when ctx ends.
func NewRack(ctx context.Context, config Config) *Rack {
	return &Rack{
		config: config, lifetime: ctx,
		hosts: map[string]*Host{}, leased: map[netip.Addr]bool{}, last: map[netip.Prefix]netip.Addr{},
	}
}

// SetBootDelay sets the time that firmware takes on every later boot.
func (r *Rack) SetBootDelay(delay time.Duration) { r.bootDelay.Store(int64(delay)) }

// Lease goes round the subnet, so that an address, and a name made from it, is not soon used again.
func (r *Rack) Lease(subnet netip.Prefix) (netip.Addr, error) {
	if !slices.Contains(subnets, subnet) {
		return netip.Addr{}, fmt.Errorf("%s is not a subnet of the lab", subnet)
	}
	const first, last = 10, 199 // the rest is for routers, virtual and static addresses
	r.mu.Lock()
	defer r.mu.Unlock()
	for range last - first + 1 {
		address := r.last[subnet].Next()
		if !address.IsValid() || address.As4()[3] > last {
			bytes := subnet.Addr().As4()
			bytes[3] = first
			address = netip.AddrFrom4(bytes)
		}
		r.last[subnet] = address
		if !r.leased[address] {
			r.leased[address] = true
			return address, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("no free address in %s", subnet)
}

var validID = regexp.MustCompile(`^\w[\w.+-]*$`)

// Create implements provider.Hosts.
func (r *Rack) Create(_ context.Context, spec provider.HostSpec) error {
	if !validID.MatchString(spec.ID) {
		return fmt.Errorf("%q is not a valid host ID", spec.ID)
	}
	if subnet := subnetOf(spec.Address); !subnet.IsValid() || spec.Address == routerOf(subnet) {
		return fmt.Errorf("host %s: %s is not a host address in the lab", spec.ID, spec.Address)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hosts[spec.ID] != nil {
		return nil
	}
	for _, other := range r.hosts {
		if other.Spec.Address == spec.Address {
			return fmt.Errorf("host %s: %s belongs to %s", spec.ID, spec.Address, other.Spec.ID)
		}
	}
	spec.Hostname = cmp.Or(spec.Hostname, "localhost")
	host := &Host{Spec: spec, rack: r, dir: filepath.Join(r.config.Dir, spec.ID)}
	if err := os.MkdirAll(host.dir, 0o700); err != nil {
		return fmt.Errorf("host %s: %w", spec.ID, err)
	}
	r.hosts[spec.ID], r.leased[spec.Address] = host, true
	r.hostnames = append(r.hostnames, spec.Hostname)
	return nil
}

// PowerOn implements provider.Hosts.
func (r *Rack) PowerOn(_ context.Context, id string) error {
	host := r.get(id)
	if host == nil {
		return fmt.Errorf("no host %s", id)
	}
	return host.powerOn()
}

// PowerOff pulls the plug: nothing on the host gets to shut down.
func (r *Rack) PowerOff(_ context.Context, id string) error {
	if host := r.get(id); host != nil {
		host.powerOff()
	}
	return nil
}

// Destroy implements provider.Hosts.
func (r *Rack) Destroy(_ context.Context, id string) error {
	host := r.get(id)
	if host == nil {
		return nil
	}
	if err := host.destroy(); err != nil {
		return fmt.Errorf("destroying host %s: %w", id, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hosts[id] == host {
		delete(r.hosts, id)
		delete(r.leased, host.Spec.Address)
	}
	return nil
}

// Console returns what the host has printed, over all its boots.
func (r *Rack) Console(id string) (string, error) {
	host := r.get(id)
	if host == nil {
		return "", fmt.Errorf("no host %s", id)
	}
	text, err := os.ReadFile(host.path(consoleFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.ReplaceAll(string(text), "\r", ""), err
}

// Hosts returns every host, in the order of their IDs.
func (r *Rack) Hosts() []*Host {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.hosts), func(a, b *Host) int { return strings.Compare(a.Spec.ID, b.Spec.ID) })
}

// Hostnames returns the name of every host that the rack has ever held.
func (r *Rack) Hostnames() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.hostnames)
}

func (r *Rack) get(id string) *Host {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.hosts[id]
}

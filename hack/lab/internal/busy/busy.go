// Package busy makes a lab into a cluster that people use. Tenants have something to lose, and
// neighbours change the cluster at seeded moments. The package records both the acts and any harm.
package busy

import (
	"context"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/hardware"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

// Config is a healthy lab.
type Config struct {
	Seed  uint64
	Admin *rest.Config
	// Cache must be running.
	Cache cache.Cache
	Rack  *hardware.Rack
	// CA signed Serving.
	CA      []byte
	Serving tls.Certificate
	// Nodes are those that the lab came up with. Workers are the workers among them, by name, and at least one.
	Nodes, Workers []string
	// AttachesVolumes is true where a scenario can spend six minutes waiting for a volume's forced detachment.
	AttachesVolumes bool
}

// Cluster is the tenants and the neighbours of one lab.
type Cluster struct {
	config Config
	// Each client writes under the name that managed fields give to the real tool.
	oc, ocPatch, ocRollout, autoscaler, lvms client.Client
	// dataFile is the path of the database's file on its host, and data is what the file must hold.
	dataFile, data string

	mu     sync.Mutex
	record Record
	// hosts are the names, in lower case, of every worker that a neighbour has added.
	hosts sets.Set[string]
	// withdrawn are the pods that their own tenant deletes.
	withdrawn sets.Set[types.UID]
}

// Start returns once the tenants run. They are watched until ctx ends. The neighbours wait for [Cluster.Resume].
func Start(ctx context.Context, config Config) (*Cluster, error) {
	c := &Cluster{
		config: config, hosts: sets.New[string](), withdrawn: sets.New[types.UID](),
		record: Record{Seed: config.Seed, Paused: true, VolumeNode: config.Workers[0], Acts: []Act{}, Harm: []Harm{}},
	}
	for program, field := range map[string]*client.Client{
		"oc": &c.oc, "kubectl-patch": &c.ocPatch, "kubectl-rollout": &c.ocRollout, "cluster-autoscaler": &c.autoscaler, "lvms": &c.lvms,
	} {
		as := kube.As(config.Admin, program)
		if field == &c.lvms { // The record of a lost claim then says who deleted it.
			as.Impersonate = rest.ImpersonationConfig{UserName: "lvms-operator", Groups: []string{"system:masters"}}
		}
		plain, err := kube.NewClient(as)
		if err != nil {
			return nil, fmt.Errorf("making a client for %s: %w", program, err)
		}
		*field = kube.WritingAs(plain, program) // A server-side apply does not fall back on the user agent.
	}
	for _, start := range []func(context.Context) error{c.startStorage, c.serveWitness, c.deployTenants, c.startNeighbours} {
		if err := start(ctx); err != nil {
			return nil, err
		}
	}
	go c.watchTenants(ctx)
	return c, nil
}

// Record looks at the tenants once more, and returns what has happened so far.
func (c *Cluster) Record(ctx context.Context) (Record, error) {
	if err := c.inspect(ctx); err != nil {
		return Record{}, fmt.Errorf("looking at the tenants: %w", err)
	}
	return c.recorded(), nil
}

func (c *Cluster) recorded() Record {
	c.mu.Lock()
	defer c.mu.Unlock()
	record := c.record
	record.Acts, record.Harm = slices.Clone(record.Acts), slices.Clone(record.Harm)
	return record
}

// Pause lets no further act begin, and returns once those under way are undone.
func (c *Cluster) Pause(ctx context.Context) error {
	c.setPaused(true)
	return await(ctx, 5*time.Minute, func(context.Context) error {
		if acts := c.recorded().UnderWay(); len(acts) > 0 {
			return fmt.Errorf("%s of %s is still under way", acts[0].Kind, acts[0].Target)
		}
		return nil
	})
}

// Resume lets the neighbours go on from where they were in their schedules.
func (c *Cluster) Resume() { c.setPaused(false) }

func (c *Cluster) setPaused(paused bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.record.Paused = paused
}

func (c *Cluster) paused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.record.Paused
}

// Added reports whether a neighbour added the host or Node of that name.
func (c *Cluster) Added(name string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hosts.Has(strings.ToLower(name))
}

// host returns a Node's host, or nil if that has been destroyed.
func (c *Cluster) host(node string) *hardware.Host {
	for _, host := range c.config.Rack.Hosts() {
		if strings.EqualFold(host.Spec.Hostname, node) {
			return host
		}
	}
	return nil
}

// await is [kube.Await] with a limit.
func await(ctx context.Context, limit time.Duration, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return kube.Await(ctx, check)
}

// Package state holds what is known of a cluster's nodes at one moment. It makes no calls:
// informers or a dump fill it in, and the stages judge it.
package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state/journal"
)

// Cluster holds objects by name. The objects are shared and must not be changed.
type Cluster struct {
	// Platform is the infrastructure's type. It is blank for a dump that does not say.
	Platform configv1.PlatformType

	// Nodes holds the Nodes, without their lists of images.
	Nodes map[string]*corev1.Node
	// Machines holds each Machine as the API that is authoritative for it has it. See [ByClusterAPI].
	Machines map[string]*machinev1.Machine
	// HasClusterAPI is true once a Machine of Cluster API has been read. Until then, a Node that names one proves nothing.
	HasClusterAPI bool
	// CSRs holds the kubelets' certificate requests.
	CSRs map[string]*CSR
	// Pools holds the MachineConfigPools.
	Pools map[string]*mcfgv1.MachineConfigPool
	// ServerTime reads the API server's clock. A check calls [Cluster.Clock], and a test of that check sets this.
	ServerTime func() time.Time

	// Described holds the traits that the platform's adapter gave, if it gave any.
	Described *platform.Traits

	// Taken is when a snapshot was made, by the cluster's clock. It is zero for a state that is kept current.
	Taken time.Time
	// Gaps holds the kinds that a snapshot could not read in full.
	Gaps map[Kind]Gap

	// The rest is filled only in a state that watches keep current.

	// Operators holds the machine-config ClusterOperator.
	Operators map[string]*configv1.ClusterOperator
	// MachineSets, HealthChecks and MachineConfigs hold what tells who made a change. The configs lack their specs.
	// The health checks are keyed by NAMESPACE/NAME.
	MachineSets    map[string]*machinev1.MachineSet
	HealthChecks   map[string]*machinev1.MachineHealthCheck
	MachineConfigs map[string]*mcfgv1.MachineConfig
	// DeletedNodes holds the last form of each Node that was seen to go.
	DeletedNodes []*corev1.Node
	// DeletedAt holds when each of those Nodes was seen to go, by the API server's clock.
	DeletedAt map[types.UID]time.Time
	// DeletedMachines holds the last form of each Machine that was seen to go.
	DeletedMachines map[string]*machinev1.Machine
	// Journal lists the changes since the cluster was first read in full.
	Journal journal.Journal
}

// Object is any API object.
type Object interface {
	runtime.Object
	metav1.Object
}

// New returns an empty cluster.
func New(platformType configv1.PlatformType) *Cluster {
	return &Cluster{
		Platform:        platformType,
		ServerTime:      time.Now,
		Nodes:           map[string]*corev1.Node{},
		Machines:        map[string]*machinev1.Machine{},
		CSRs:            map[string]*CSR{},
		Pools:           map[string]*mcfgv1.MachineConfigPool{},
		Gaps:            map[Kind]Gap{},
		Operators:       map[string]*configv1.ClusterOperator{},
		MachineSets:     map[string]*machinev1.MachineSet{},
		HealthChecks:    map[string]*machinev1.MachineHealthCheck{},
		MachineConfigs:  map[string]*mcfgv1.MachineConfig{},
		DeletedAt:       map[types.UID]time.Time{},
		DeletedMachines: map[string]*machinev1.Machine{},
		Journal:         journal.Journal{Nodes: map[types.UID]*journal.Progress{}},
	}
}

// Clock returns the API server's time now, or the time of a snapshot.
func (c *Cluster) Clock() time.Time {
	if !c.Taken.IsZero() {
		return c.Taken
	}
	return c.ServerTime()
}

// Supports64kPages reports whether OpenShift supports the kernel type 64k-pages on the platform's arm64 hosts.
func (c *Cluster) Supports64kPages() bool { return c.Platform != configv1.GCPPlatformType }

// Gap returns what is wrong with a snapshot's record of a kind.
// Like Lacks and Age, it accepts the nil cluster of a host that is no longer being judged.
func (c *Cluster) Gap(kind Kind) Gap {
	if c == nil {
		return Complete
	}
	return c.Gaps[kind]
}

// Lacks reports whether objects of a kind may exist that the cluster does not hold.
func (c *Cluster) Lacks(kind Kind) bool { return c.Gap(kind) != Complete }

// Age returns how long before the snapshot something happened, or 0 for a state that is kept current.
func (c *Cluster) Age(of time.Time) time.Duration {
	if c == nil || c.Taken.IsZero() {
		return 0
	}
	return max(0, c.Taken.Sub(of))
}

// Sorted returns a map's objects in the order of their names.
func Sorted[T any](objects map[string]T) []T {
	sorted := make([]T, 0, len(objects))
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		sorted = append(sorted, objects[name])
	}
	return sorted
}

// Selects reports whether a selector matches. A nil or invalid one matches nothing, an empty one everything.
func Selects(selector *metav1.LabelSelector, set map[string]string) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(set))
}

// PoolOf returns a node's pool, or nil if it has none: master beats a custom pool, which beats worker.
func (c *Cluster) PoolOf(node *corev1.Node) (*mcfgv1.MachineConfigPool, error) {
	if !IsLinux(node) {
		return nil, nil
	}
	var worker *mcfgv1.MachineConfigPool
	var custom []string
	for name, pool := range c.Pools {
		selector := pool.Spec.NodeSelector
		if selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 || !Selects(selector, node.Labels) {
			continue
		}
		switch name {
		case "master":
			return pool, nil
		case "worker":
			worker = pool
		default:
			custom = append(custom, name)
		}
	}
	switch len(custom) {
	case 0:
		return worker, nil
	case 1:
		return c.Pools[custom[0]], nil
	}
	slices.Sort(custom)
	return nil, fmt.Errorf("pools %s all select it", strings.Join(custom, ", "))
}

// MadeByRun reports whether an object has the mark of this process's run. A watch, an audit and a plan have made nothing.
func (c *Cluster) MadeByRun(object metav1.Object) bool {
	return c.Journal.Run != "" && object.GetLabels()[MarkLabel] == c.Journal.Run
}

// PoolTarget returns the config that a pool wants its nodes to have. OpenShift 4.1 kept it in the status.
func PoolTarget(pool *mcfgv1.MachineConfigPool) string {
	return cmp.Or(pool.Spec.Configuration.Name, pool.Status.Configuration.Name)
}

// PoolCondition returns a pool's condition of that type if it is true, and nil otherwise.
func PoolCondition(pool *mcfgv1.MachineConfigPool, kind mcfgv1.MachineConfigPoolConditionType) *mcfgv1.MachineConfigPoolCondition {
	for i, condition := range pool.Status.Conditions {
		if condition.Type == kind && condition.Status == corev1.ConditionTrue {
			return &pool.Status.Conditions[i]
		}
	}
	return nil
}

// MachinesOf returns a MachineSet's Machines that are not being deleted, the oldest first.
func (c *Cluster) MachinesOf(set string) (machines []*machinev1.Machine) {
	for _, machine := range c.Machines {
		if machine.Labels[MachineSetLabel] == set && machine.DeletionTimestamp == nil {
			machines = append(machines, machine)
		}
	}
	slices.SortFunc(machines, func(a, b *machinev1.Machine) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	return machines
}

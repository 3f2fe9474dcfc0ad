package premise

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/state"
)

const spotLabel = "machine.openshift.io/interruptible-instance"

// deleteAnnotations mark the Machine that a scale-down is to take. The autoscaler has used both.
var deleteAnnotations = []string{"machine.openshift.io/delete-machine", "machine.openshift.io/cluster-api-delete-machine"}

// Baseline is how the cluster stood when a scenario began.
type Baseline struct {
	at       time.Time
	events   map[types.UID][]tracked.NotReadyEvent
	renders  map[string]int
	machines map[types.UID]string
	images   map[string]string
}

// Note takes a baseline.
func Note(c *state.Cluster) Baseline {
	b := Baseline{
		at: time.Now(), events: maps.Clone(private.Of(c).NotReadyEvents),
		renders: map[string]int{}, machines: map[types.UID]string{}, images: map[string]string{},
	}
	for name := range c.Pools {
		b.renders[name] = private.Of(c).Renders[name]
	}
	for _, host := range c.Hosts() {
		if host.Node != nil {
			b.machines[host.Node.UID], b.images[host.Name] = host.MachineName, host.Node.Annotations[facts.DesiredImage]
		}
	}
	return b
}

// NotReadyEvents counts how often a node had stopped being Ready before.
func (b Baseline) NotReadyEvents(node *corev1.Node) int { return len(b.events[node.UID]) }

// Rollout finds a change to the config or the image of a node's pool, which drains and reboots its nodes.
// The suite changes no pool but one of its own, which inherits the worker pool's config.
// A change that has not reached the node yet counts only if evenIfQueued is set.
func (b Baseline) Rollout(c *state.Cluster, node *corev1.Node, evenIfQueued bool) *Act {
	const what = "somebody else changed the config of the node's pool"
	name := "worker"
	pool, _ := c.PoolOf(node)
	if pool == nil {
		return nil
	}
	if _, existed := b.renders[pool.Name]; existed {
		name = pool.Name
	}
	reached := evenIfQueued || facts.IsUpdating(node) || node.Annotations[state.DesiredConfig] == state.PoolTarget(pool)
	if before, existed := b.renders[name]; existed && reached && private.Of(c).Renders[name] > before && c.Pools[name] != nil {
		return Actf(what, "pool %s was given %s during the scenario", name, state.PoolTarget(c.Pools[name]))
	}
	if before := b.images[node.Name]; before != "" && node.Annotations[facts.DesiredImage] != "" && node.Annotations[facts.DesiredImage] != before {
		return Actf(what, "%s was given another OS image during the scenario", node.Name)
	}
	return nil
}

// Maintenance explains the reboot, the loss of readiness or the deletion of a node that somebody has had cordoned, or has given another config.
func (b Baseline) Maintenance(c *state.Cluster, before *corev1.Node) *Act {
	cordon, cordoned := private.Of(c).Cordons[before.UID]
	if cordoned && (cordon.Lifted.IsZero() || cordon.Lifted.After(b.at)) && !b.notReadyBefore(c, before, cordon.Began) {
		return Actf("somebody else has worked on another node", "%s was cordoned with %s", before.Name, cordon.By)
	}
	node, _ := lastForm(c, before)
	return b.Rollout(c, node, false)
}

// IsSpot reports whether the provider may take a node away at any time.
func (b Baseline) IsSpot(c *state.Cluster, node *corev1.Node) bool {
	machine, _ := b.machineOf(c, node)
	return metav1.HasLabel(node.ObjectMeta, spotLabel) || (machine != nil && metav1.HasLabel(machine.ObjectMeta, spotLabel))
}

// Removal says how a node comes to be leaving if that is the ordinary turnover of a cluster, and returns "" otherwise.
// Shrunk holds how each MachineSet that has been scaled down was.
func (b Baseline) Removal(c *state.Cluster, before *corev1.Node, shrunk map[string]string) string {
	node, nodeGone := lastForm(c, before)
	machine, machineGone := b.machineOf(c, before)
	deleted := machine != nil && (machineGone || machine.DeletionTimestamp != nil)
	if b.IsSpot(c, node) && (deleted || (machine != nil && state.Phase(machine) == machinev1.PhaseFailed) || (nodeGone && !state.IsReady(node))) {
		return "it was a spot instance"
	}
	var how string
	var began time.Time
	if deleted {
		began = facts.TimeOf(machine.DeletionTimestamp)
		how = shrunk[machine.Labels[state.MachineSetLabel]]
		if slices.ContainsFunc(deleteAnnotations, func(key string) bool { return machine.Annotations[key] != "" }) {
			how = cmp.Or(how, "its Machine was marked for a scale-down")
		}
	}
	if i := slices.IndexFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == facts.AutoscalerRemovalTaint }); i >= 0 {
		how = "the cluster autoscaler removed it"
		if seconds, err := strconv.ParseInt(node.Spec.Taints[i].Value, 10, 64); err == nil && began.IsZero() {
			began = time.Unix(seconds, 0)
		}
	}
	if b.notReadyBefore(c, before, began) {
		return ""
	}
	return how
}

// HealthyWhenDeleted returns a node's Machine and its own last form if that Machine was deleted while nothing was wrong with the node.
func (b Baseline) HealthyWhenDeleted(c *state.Cluster, before *corev1.Node) (*machinev1.Machine, *corev1.Node) {
	machine, _ := b.machineOf(c, before)
	if machine == nil || machine.DeletionTimestamp == nil || b.notReadyBefore(c, before, machine.DeletionTimestamp.Time) {
		return nil, nil
	}
	node, gone := lastForm(c, before)
	if gone && private.Of(c).DeletedAt[before.UID].Add(time.Second).Before(machine.DeletionTimestamp.Time) { // The two clocks are cut to the second.
		return nil, nil
	}
	return machine, node
}

// notReadyBefore reports whether a node stopped being Ready before an act, which may then have been the answer to that.
func (b Baseline) notReadyBefore(c *state.Cluster, node *corev1.Node, act time.Time) bool {
	events := private.Of(c).NotReadyEvents[node.UID][b.NotReadyEvents(node):]
	return len(events) > 0 && events[0].Condition.LastTransitionTime.Time.Before(act)
}

func (b Baseline) machineOf(c *state.Cluster, node *corev1.Node) (_ *machinev1.Machine, gone bool) {
	name := b.machines[node.UID]
	return cmp.Or(c.Machines[name], private.Of(c).DeletedMachines[name]), c.Machines[name] == nil
}

// lastForm returns that very Node as it is or last was, whatever has taken its name.
func lastForm(c *state.Cluster, before *corev1.Node) (_ *corev1.Node, gone bool) {
	if node := c.Nodes[before.Name]; node != nil && node.UID == before.UID {
		return node, false
	}
	if i := slices.IndexFunc(private.Of(c).DeletedNodes, func(node *corev1.Node) bool { return node.UID == before.UID }); i >= 0 {
		return private.Of(c).DeletedNodes[i], true
	}
	return before, true
}

// Shrunk compares two lists of MachineSets, and says of each that has been scaled down or deleted how it was.
func Shrunk(before, now []machinev1.MachineSet) map[string]string {
	shrunk := map[string]string{}
	for _, was := range before {
		i := slices.IndexFunc(now, func(set machinev1.MachineSet) bool { return set.UID == was.UID && set.DeletionTimestamp == nil })
		if i < 0 {
			shrunk[was.Name] = fmt.Sprintf("its MachineSet %s was deleted", was.Name)
			continue
		}
		is := &now[i]
		by := state.WriterOf(is, "f:spec", "f:replicas")
		fewer := ptr.Deref(is.Spec.Replicas, 1) < max(ptr.Deref(was.Spec.Replicas, 1), was.Status.Replicas)
		// Scaled there and back, a set shows only that it was changed twice.
		thereAndBack := is.Generation >= was.Generation+2 && ptr.Equal(is.Spec.Replicas, was.Spec.Replicas)
		if by.IsStranger() && (fewer || thereAndBack) {
			shrunk[was.Name] = fmt.Sprintf("its MachineSet %s was scaled down with %s", was.Name, by)
		} else if (fewer || thereAndBack) && scaledToZero(is) {
			shrunk[was.Name] = fmt.Sprintf("its MachineSet %s was scaled to zero", was.Name)
		} else if by == "" && thereAndBack && equality.Semantic.DeepEqual(is.Spec, was.Spec) {
			// A scale to zero erases the manager of the replicas, and later scaling records none.
			shrunk[was.Name] = fmt.Sprintf("its MachineSet %s was scaled down and up again", was.Name)
		}
	}
	return shrunk
}

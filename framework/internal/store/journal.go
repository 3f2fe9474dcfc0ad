package store

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/internal/tracked"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	spotLabel = "machine.openshift.io/interruptible-instance"
	// Through this annotation on a Machine, a MachineHealthCheck asks Metal3 for a reboot.
	remediationAnnotation = "host.metal3.io/external-remediation"
)

// Journal returns the journal of a cluster's state.
func Journal(c *state.Cluster) *tracked.Journal { return &private.Of(c).Journal }

// OpenJournal is called once the cluster has been read in full. It enters what is under way as found, and every change from then on.
func OpenJournal(c *state.Cluster) {
	journal := Journal(c)
	journal.Open = true
	found := func(entry tracked.Entry) {
		entry.Found = true
		journal.Add(entry)
	}
	for _, pool := range state.Sorted(c.Pools) {
		if state.PoolTarget(pool) != pool.Status.Configuration.Name || pool.Status.UpdatedMachineCount < pool.Status.MachineCount {
			found(tracked.Entry{What: tracked.Render, At: c.Clock(), Pool: pool.Name, Value: state.PoolTarget(pool)})
		}
	}
	for _, host := range c.Hosts() {
		if host.Machine != nil && host.Machine.DeletionTimestamp != nil {
			found(About(tracked.MachineDeletion, host))
		}
		node := host.Node
		if node == nil || !state.IsLinux(node) {
			continue
		}
		progress := &tracked.Progress{
			Pool: poolName(c, node), Updating: facts.IsUpdating(node), Failing: facts.IsFailing(node),
			Joining: facts.OnItsWayIn(node, c.Clock()) || (len(c.Pools) > 0 && node.Annotations[state.CurrentConfig] == ""),
		}
		journal.Nodes[node.UID] = progress
		if progress.Joining {
			found(About(tracked.Registration, host))
		}
		if progress.Updating {
			found(About(tracked.NewConfig, host))
		}
		if !state.IsReady(node) && !progress.Joining {
			found(About(tracked.Lapse, host))
		}
	}
}

// About returns an entry about a host as it stands. The entry is not added to the journal, and counts as its latest.
func About(what tracked.What, host state.Host) tracked.Entry {
	c := host.Cluster
	entry := tracked.Entry{Seq: Journal(c).Last + 1, What: what, At: c.Clock(), Machine: host.MachineName}
	machine := cmp.Or(host.Machine, private.Of(c).DeletedMachines[host.MachineName])
	if machine != nil {
		entry.Set, entry.Mark = machine.Labels[state.MachineSetLabel], machine.Labels[state.MarkLabel]
		entry.Spot = metav1.HasLabel(machine.ObjectMeta, spotLabel)
		entry.Remediating = metav1.HasAnnotation(machine.ObjectMeta, remediationAnnotation)
	}
	node := cmp.Or(host.Node, host.DeletedNode)
	if node == nil {
		return entry
	}
	entry.Node, entry.UID = node.Name, node.UID
	entry.Mark = cmp.Or(entry.Mark, node.Labels[state.MarkLabel])
	entry.CordonedBy = string(state.CordonedBy(node))
	entry.Down = !state.IsReady(node)
	entry.ControlPlane = facts.IsControlPlane(node)
	entry.Spot = entry.Spot || metav1.HasLabel(node.ObjectMeta, spotLabel)
	entry.LeavingClusterAPI = machine == nil && facts.LeavingClusterAPI(node)
	for _, taint := range node.Spec.Taints {
		if !mirrorsHealth(taint) {
			entry.Taints = append(entry.Taints, taint.Key)
		}
		if taint.Key == state.MarkLabel {
			entry.Mark = cmp.Or(entry.Mark, taint.Value)
		}
	}
	if progress := Journal(c).Nodes[node.UID]; progress != nil {
		entry.Joining = progress.Joining
	}
	if pool, _ := c.PoolOf(node); pool != nil {
		entry.Pool = pool.Name
		entry.OnTarget = node.Annotations[state.DesiredConfig] == state.PoolTarget(pool)
		entry.Behind = !entry.OnTarget || state.ImageOf(pool).Layered || node.Annotations[facts.DesiredImage] != ""
	}
	return entry
}

// mirrorsHealth reports whether a taint only repeats a lapse or a cordon, which has an entry of its own.
func mirrorsHealth(taint corev1.Taint) bool {
	return slices.Contains([]string{
		corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable, "node.cloudprovider.kubernetes.io/shutdown",
	}, taint.Key)
}

// Forget keeps a long watch's journal from growing. It drops the entries about what went before a moment, and all but the latest of the rest.
func Forget(c *state.Cluster, before time.Time) {
	// An update takes about six entries, and an upgrade generates about twenty MachineConfigs.
	const ofAHost, ofABusyHost, ofTheRest = 16, 256, 128
	journal, kept := Journal(c), map[string]int{}
	var entries []tracked.Entry
	for _, entry := range slices.Backward(journal.Entries) {
		subject, most, exists := string(entry.What)+entry.Pool, ofTheRest, entry.Pool == "" || c.Pools[entry.Pool] != nil
		switch progress := journal.Nodes[entry.UID]; {
		case entry.What == tracked.ScaleDown:
			subject, exists = entry.Set, false
		case entry.UID == "" && entry.Machine == "":
		case progress != nil && progress.Updating:
			subject, most, exists = string(entry.UID), ofABusyHost, true
		default:
			subject, most, exists = string(entry.UID)+entry.Machine, ofAHost, progress != nil || c.Machines[entry.Machine] != nil
		}
		kept[subject]++
		if entry.At.After(before) || (exists && kept[subject] <= most) {
			entries = append(entries, entry)
		}
	}
	slices.Reverse(entries)
	journal.Entries = entries
}

func poolName(c *state.Cluster, node *corev1.Node) string {
	if pool, _ := c.PoolOf(node); pool != nil {
		return pool.Name
	}
	return ""
}

// OfHost is [About] for what concerns a host whichever Node it has, and before it has one.
func OfHost(what tracked.What, host state.Host) tracked.Entry {
	entry := About(what, host)
	entry.Node, entry.UID = host.Name, ""
	return entry
}

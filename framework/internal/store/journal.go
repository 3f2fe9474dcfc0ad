package store

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
	"github.com/nodelife/nodelife/framework/state/journal"
)

const (
	spotLabel = "machine.openshift.io/interruptible-instance"
	// Through this annotation on a Machine, a MachineHealthCheck asks Metal3 for a reboot.
	remediationAnnotation = "host.metal3.io/external-remediation"
)

// OpenJournal is called once the cluster has been read in full. It enters what is under way as found, and every change from then on.
func OpenJournal(c *state.Cluster) {
	c.Journal.Open = true
	found := func(entry journal.Entry) {
		entry.Found = true
		c.Journal.Add(entry)
	}
	for _, pool := range state.Sorted(c.Pools) {
		if state.PoolTarget(pool) != pool.Status.Configuration.Name || pool.Status.UpdatedMachineCount < pool.Status.MachineCount {
			found(journal.Entry{What: journal.Render, At: c.Clock(), Pool: pool.Name, Value: state.PoolTarget(pool)})
		}
	}
	for _, host := range c.Hosts() {
		if host.Machine != nil && host.Machine.DeletionTimestamp != nil {
			found(About(journal.MachineDeletion, host))
		}
		node := host.Node
		if node == nil || !state.IsLinux(node) {
			continue
		}
		progress := &journal.Progress{
			Pool: poolName(c, node), Updating: facts.IsUpdating(node), Failing: facts.IsFailing(node),
			Joining: facts.OnItsWayIn(node, c.Clock()) || (len(c.Pools) > 0 && node.Annotations[state.CurrentConfig] == ""),
		}
		c.Journal.Nodes[node.UID] = progress
		if progress.Joining {
			found(About(journal.Registration, host))
		}
		if progress.Updating {
			found(About(journal.NewConfig, host))
		}
		if !state.IsReady(node) && !progress.Joining {
			found(About(journal.Lapse, host))
		}
	}
}

// About returns an entry about a host as it stands. The entry is not added to the journal, and counts as its latest.
func About(what journal.What, host state.Host) journal.Entry {
	c := host.Cluster
	entry := journal.Entry{Seq: c.Journal.Last + 1, What: what, At: c.Clock(), Machine: host.MachineName}
	machine := cmp.Or(host.Machine, c.DeletedMachines[host.MachineName])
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
	if progress := c.Journal.Nodes[node.UID]; progress != nil {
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

// Forget keeps a long watch's journal from growing. It drops the entries about hosts that were removed before the given time,
// and all but the latest of the other entries.
func Forget(c *state.Cluster, before time.Time) {
	// An update takes about six entries, and an upgrade generates about twenty MachineConfigs.
	const ofAHost, ofABusyHost, ofTheRest = 16, 256, 128
	kept := map[string]int{}
	var entries []journal.Entry
	for _, entry := range slices.Backward(c.Journal.Entries) {
		subject, most, exists := string(entry.What)+entry.Pool, ofTheRest, entry.Pool == "" || c.Pools[entry.Pool] != nil
		switch progress := c.Journal.Nodes[entry.UID]; {
		case entry.What == journal.ScaleDown:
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
	c.Journal.Entries = entries
}

func poolName(c *state.Cluster, node *corev1.Node) string {
	if pool, _ := c.PoolOf(node); pool != nil {
		return pool.Name
	}
	return ""
}

// OfHost is [About] for what concerns a host whichever Node it has, and before it has one.
func OfHost(what journal.What, host state.Host) journal.Entry {
	entry := About(what, host)
	entry.Node, entry.UID = host.Name, ""
	return entry
}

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

// remediationAnnotation on a Machine is how a MachineHealthCheck asks Metal3 for a reboot.
const remediationAnnotation = "host.metal3.io/external-remediation"

// OpenJournal is called once the cluster has been read in full. It adds a Found entry for everything that is already under way.
// From then on, [Apply] adds an entry for every change.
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
		entry.Set = machine.Labels[state.MachineSetLabel]
		entry.Mark = machine.Labels[state.MarkLabel]
		entry.Spot = metav1.HasLabel(machine.ObjectMeta, facts.SpotLabel)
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
	entry.Spot = entry.Spot || metav1.HasLabel(node.ObjectMeta, facts.SpotLabel)
	entry.LeavingClusterAPI = (machine == nil || state.ByClusterAPI(machine)) && facts.LeavingClusterAPI(node)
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

// Forget keeps a long watch's journal from growing. Of the entries from before the given time, it keeps only
// the latest few about each host or pool that still exists.
func Forget(c *state.Cluster, before time.Time) {
	seen := map[string]int{}
	var entries []journal.Entry
	for _, entry := range slices.Backward(c.Journal.Entries) {
		subject, limit := retention(c, entry)
		seen[subject]++
		if entry.At.After(before) || seen[subject] <= limit {
			entries = append(entries, entry)
		}
	}
	slices.Reverse(entries)
	c.Journal.Entries = entries
}

// retention returns what an entry is about, and how many of the latest entries about that subject are kept however old they are.
func retention(c *state.Cluster, entry journal.Entry) (subject string, limit int) {
	// An update takes about six entries, and an upgrade generates about twenty MachineConfigs.
	const ofAHost, ofAnUpdatingHost, ofTheRest = 16, 256, 128
	progress := c.Journal.Nodes[entry.UID]
	switch {
	case entry.What == journal.ScaleDown:
		return entry.Set, 0
	case entry.UID == "" && entry.Machine == "":
		if entry.Pool == "" || c.Pools[entry.Pool] != nil {
			limit = ofTheRest
		}
		return string(entry.What) + entry.Pool, limit
	case progress != nil && progress.Updating:
		return string(entry.UID), ofAnUpdatingHost
	case progress != nil || c.Machines[entry.Machine] != nil:
		limit = ofAHost
	}
	return string(entry.UID) + entry.Machine, limit
}

func poolName(c *state.Cluster, node *corev1.Node) string {
	if pool, _ := c.PoolOf(node); pool != nil {
		return pool.Name
	}
	return ""
}

// OfHost is [About] for an entry that is tied to no Node UID, so that it also covers a Node that registers later or again.
func OfHost(what journal.What, host state.Host) journal.Entry {
	entry := About(what, host)
	entry.Node, entry.UID = host.Name, ""
	return entry
}

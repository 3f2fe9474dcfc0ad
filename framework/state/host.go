package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/state/journal"
)

// Target says which host to follow. Its Node need not exist yet.
type Target struct {
	// Node or Machine names the host.
	Node, Machine string
	// Since, if set, is the time before which a Node or a CSR belongs to a namesake.
	Since time.Time
	// Before is the Node as it was before the wait.
	Before *corev1.Node
	// Replaced is true if Before has been deleted, and its successor is meant.
	Replaced bool
}

// Named follows whichever Node has that name.
func Named(node string) Target { return Target{Node: node} }

// Existing follows a Node that is expected to stay the one it is.
func Existing(node *corev1.Node) Target {
	return Target{Node: node.Name, Before: node}
}

// Replacing follows the Node that takes a deleted one's name.
func Replacing(old *corev1.Node) Target {
	return Target{Node: old.Name, Before: old, Replaced: true}
}

// OfMachine follows the host that a Machine makes.
func OfMachine(machine string) Target { return Target{Machine: machine} }

// Joining follows a host that has no Machine. It ignores the Nodes and CSRs of that name from before since.
func Joining(node string, since time.Time) Target { return Target{Node: node, Since: since} }

// OfChange follows the host that a change in the journal is to. For a change to a pool, it finds nothing but the pool's name.
func OfChange(change journal.Entry) Target {
	if change.Node == "" && change.Machine != "" {
		return OfMachine(change.Machine)
	}
	return Named(change.Subject())
}

// Host is everything known about one host. Any part may be missing.
type Host struct {
	// Cluster is the state around the host. It is set only while the host is being judged.
	Cluster *Cluster
	// Name is its Node's name, or the name that it asks for, or else its Machine's.
	Name string
	// Node is its live Node.
	Node *corev1.Node
	// DeletedNode is its Node's last form, if that appeared and was then deleted.
	DeletedNode *corev1.Node
	// NodeBefore is its Node as it was before the wait, if it had one.
	NodeBefore *corev1.Node
	// Settled is true when it is expected to be healthy already, and not on its way there.
	Settled bool
	// Machine is its live Machine.
	Machine *machinev1.Machine
	// MachineName is set when it should have a Machine, even if that is gone.
	MachineName string
	// ClientCSRs and ServingCSRs have the oldest first.
	ClientCSRs, ServingCSRs []*CSR
	// Seen holds what the probes of a wait have found.
	Seen Observations
	// Vanished is true when a snapshot holds nothing of its Node but its Machine's reference.
	Vanished bool
}

// Find gathers what the cluster knows of a target.
func (c *Cluster) Find(target Target) Host {
	host := Host{
		Cluster: c, Name: target.Node, NodeBefore: target.Before,
		Settled: target.Before != nil && !target.Replaced,
	}
	is := func(node *corev1.Node) bool { return node.Name == target.Node }
	if target.Machine != "" {
		host.MachineName, host.Machine = target.Machine, c.Machines[target.Machine]
		is = func(*corev1.Node) bool { return false }
		if host.Machine != nil {
			host.Name = NodeRef(host.Machine)
			target.Since = host.Machine.CreationTimestamp.Time
			is = func(node *corev1.Node) bool { return backs(host.Machine, node) }
		}
	}
	c.findNode(&host, target, is)
	if host.MachineName == "" {
		c.findMachine(&host)
	}
	c.findCSRs(&host, target.Since)
	host.Name = cmp.Or(host.Name, host.MachineName)
	return host
}

func (c *Cluster) findNode(host *Host, target Target, is func(*corev1.Node) bool) {
	matches := func(node *corev1.Node) bool {
		return is(node) && !node.CreationTimestamp.Time.Before(target.Since) && (!target.Replaced || node.UID != target.Before.UID)
	}
	if host.Name != "" {
		if node := c.Nodes[host.Name]; node != nil && matches(node) {
			host.Node = node
		}
	} else {
		for _, node := range c.Nodes {
			if matches(node) {
				host.Node = node
			}
		}
	}
	for _, node := range c.DeletedNodes {
		if matches(node) && (target.Before == nil || !node.CreationTimestamp.Before(&target.Before.CreationTimestamp)) {
			host.DeletedNode = node
		}
	}
	if node := cmp.Or(host.Node, host.DeletedNode); node != nil {
		host.Name = node.Name
	}
}

func (c *Cluster) findMachine(host *Host) {
	node := cmp.Or(host.Node, host.DeletedNode, host.NodeBefore)
	if node == nil {
		return
	}
	host.MachineName = cmp.Or(c.annotatedMachine(host.Node), c.annotatedMachine(host.DeletedNode), c.annotatedMachine(host.NodeBefore))
	host.Machine = c.Machines[host.MachineName]
	if host.Machine != nil && backs(host.Machine, node) {
		return
	}
	var backers []*machinev1.Machine
	for _, machine := range c.Machines {
		// Only a Machine that claims the live Node, and is old enough to have made it, overrules the annotation.
		claims := host.Node != nil && NodeRef(machine) == node.Name && !node.CreationTimestamp.Before(&machine.CreationTimestamp)
		if claims || (host.MachineName == "" && backs(machine, node)) {
			backers = append(backers, machine)
		}
	}
	if len(backers) > 0 {
		host.Machine = slices.MaxFunc(backers, compareBackers)
		host.MachineName = host.Machine.Name
	}
}

// compareBackers puts the likeliest last. A Failed Machine keeps its addresses, which a later host may have been given.
func compareBackers(a, b *machinev1.Machine) int {
	rank := func(machine *machinev1.Machine) int {
		switch {
		case Phase(machine) == machinev1.PhaseFailed:
			return 0
		case NodeRef(machine) == "":
			return 1
		}
		return 2
	}
	return cmp.Or(rank(a)-rank(b), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
}

func (c *Cluster) findCSRs(host *Host, since time.Time) {
	own := Canonical(host.Name)
	is := func(name string) bool { return Canonical(name) == own }
	if host.Name == "" && host.Machine != nil {
		labels := hostLabels(host.Machine)
		is = func(name string) bool { return slices.Contains(labels, firstLabel(name)) }
	}
	for _, csr := range c.CSRs {
		switch {
		case !is(csr.Node) || csr.Created.Before(since):
		case csr.Serving:
			host.ServingCSRs = append(host.ServingCSRs, csr)
		default:
			host.ClientCSRs = append(host.ClientCSRs, csr)
		}
	}
	sortCSRs(host.ClientCSRs)
	sortCSRs(host.ServingCSRs)
	if host.Name == "" && len(host.ClientCSRs) > 0 {
		host.Name = host.ClientCSRs[0].Node
	}
}

// hostLabels returns how the name of a Machine's host may start. The first label alone finds a host
// that was given another domain than its Machine lists, and the Machine's own name one whose addresses are late.
func hostLabels(machine *machinev1.Machine) []string {
	labels := []string{firstLabel(machine.Name)}
	for _, name := range Addresses(machine.Status.Addresses, corev1.NodeInternalDNS, corev1.NodeHostName) {
		labels = append(labels, firstLabel(name))
	}
	return labels
}

func firstLabel(name string) string {
	label, _, _ := strings.Cut(Canonical(name), ".")
	return label
}

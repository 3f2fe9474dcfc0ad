package state

import (
	"cmp"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
)

// Target says which host to follow. Its Node need not exist yet.
type Target struct {
	node, machine string
	since         time.Time
	former        *corev1.Node
	replaced      bool
}

// Named follows whichever Node has that name.
func Named(node string) Target { return Target{node: node} }

// Existing follows a Node that is expected to stay the one it is.
func Existing(node *corev1.Node) Target { return Target{node: node.Name, former: node} }

// Replacing follows the Node that takes a deleted one's name.
func Replacing(old *corev1.Node) Target { return Target{node: old.Name, former: old, replaced: true} }

// OfMachine follows the host that a Machine makes.
func OfMachine(machine string) Target { return Target{machine: machine} }

// Joining follows a host that has no Machine, ignoring what a namesake did before since.
func Joining(node string, since time.Time) Target { return Target{node: node, since: since} }

// Host is everything known about one host. Any part may be missing.
type Host struct {
	Cluster *Cluster
	// Name is its Node's name, or the name that it asks for, or else its Machine's.
	Name string
	// Node is its live Node.
	Node *corev1.Node
	// Lost is its Node's last form, if that appeared and was then deleted.
	Lost *corev1.Node
	// Former is its Node as it was before the wait, if it had one.
	Former *corev1.Node
	// Settled is true when it is expected to be healthy already, and not on its way there.
	Settled bool
	Machine *machinev1.Machine
	// MachineName is set when it should have a Machine, even if that is gone.
	MachineName string
	// ClientCSRs and ServingCSRs have the oldest first.
	ClientCSRs, ServingCSRs []*CSR
	Seen                    Observations
}

// Find gathers what the cluster knows of a target.
func (c *Cluster) Find(target Target) Host {
	host := Host{
		Cluster: c, Name: target.node, Former: target.former,
		Settled: target.former != nil && !target.replaced,
	}
	is := func(node *corev1.Node) bool { return node.Name == target.node }
	if target.machine != "" {
		host.MachineName, host.Machine = target.machine, c.Machines[target.machine]
		is = func(*corev1.Node) bool { return false }
		if host.Machine != nil {
			host.Name, target.since = NodeRef(host.Machine), host.Machine.CreationTimestamp.Time
			is = func(node *corev1.Node) bool { return Backs(host.Machine, node) }
		}
	}
	c.findNode(&host, target, is)
	if host.MachineName == "" {
		c.findMachine(&host)
	}
	c.findCSRs(&host, target.since)
	host.Name = cmp.Or(host.Name, host.MachineName)
	return host
}

func (c *Cluster) findNode(host *Host, target Target, is func(*corev1.Node) bool) {
	matches := func(node *corev1.Node) bool {
		return is(node) && !node.CreationTimestamp.Time.Before(target.since) && (!target.replaced || node.UID != target.former.UID)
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
	for _, node := range c.Deleted {
		if matches(node) && (target.former == nil || !node.CreationTimestamp.Before(&target.former.CreationTimestamp)) {
			host.Lost = node
		}
	}
	if node := cmp.Or(host.Node, host.Lost); node != nil {
		host.Name = node.Name
	}
}

func (c *Cluster) findMachine(host *Host) {
	for _, node := range []*corev1.Node{host.Node, host.Lost, host.Former} {
		if node == nil {
			continue
		}
		if _, name, ok := strings.Cut(node.Annotations[MachineAnnotation], "/"); ok {
			host.MachineName, host.Machine = name, c.Machines[name]
			return
		}
	}
	if node := cmp.Or(host.Node, host.Lost, host.Former); node != nil {
		for _, machine := range c.Machines {
			// A Failed Machine keeps its addresses, which a later host may have been given.
			if Backs(machine, node) && (host.Machine == nil || Phase(host.Machine) == machinev1.PhaseFailed) {
				host.MachineName, host.Machine = machine.Name, machine
			}
		}
	}
}

func (c *Cluster) findCSRs(host *Host, since time.Time) {
	is := func(name string) bool { return Canonical(name) == Canonical(host.Name) }
	if host.Name == "" && host.Machine != nil {
		// Matching on the first label finds a host that was given another domain than its Machine lists.
		names := Addresses(host.Machine.Status.Addresses, corev1.NodeInternalDNS, corev1.NodeHostName)
		is = func(name string) bool {
			return slices.ContainsFunc(names, func(known string) bool { return firstLabel(known) == firstLabel(name) })
		}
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
	SortCSRs(host.ClientCSRs)
	SortCSRs(host.ServingCSRs)
	if host.Name == "" && len(host.ClientCSRs) > 0 {
		host.Name = host.ClientCSRs[0].Node
	}
}

func firstLabel(name string) string {
	label, _, _ := strings.Cut(Canonical(name), ".")
	return label
}

package state

import (
	"maps"
	"slices"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// stillAsking is a little over the 15 minutes after which a kubelet that waits for a certificate asks again.
const stillAsking = 20 * time.Minute

// Hosts returns every host once, by name: each Node, each Machine that has none, and each
// host that is known only by a request that it is waiting on. It takes linear time, by
// showing Find only the objects that could belong to the host.
func (c *Cluster) Hosts() []Host {
	census := newCensus(c)
	var hosts []Host
	for _, node := range Sorted(c.Nodes) {
		hosts = append(hosts, census.ofNode(node))
	}
	// The newest goes first: of two Machines that were given one name, the requests are the later one's.
	machines := Sorted(c.Machines)
	slices.SortStableFunc(machines, func(a, b *machinev1.Machine) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for _, machine := range machines {
		if !census.placed[machine.Name] {
			hosts = append(hosts, census.ofMachine(machine))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(census.requests)) {
		if host := census.find(Named(name), nil, nil, name); c.isWaiting(host) {
			hosts = append(hosts, host)
		}
	}
	slices.SortStableFunc(hosts, func(a, b Host) int { return strings.Compare(a.Name, b.Name) })
	return hosts
}

// isWaiting reports whether a host with neither Node nor Machine is still trying to join. Otherwise its CSRs are a removed host's.
func (c *Cluster) isWaiting(host Host) bool {
	requests := slices.Concat(host.ClientCSRs, host.ServingCSRs)
	if len(requests) == 0 {
		return false
	}
	sortCSRs(requests)
	newest := requests[len(requests)-1]
	return !newest.Issued && !newest.Refused && (!newest.Serving || c.Age(newest.Created) < stillAsking)
}

// census indexes a cluster, and remembers what has been given to a host.
type census struct {
	cluster *Cluster
	// machines is keyed by every value through which a Machine can back a Node.
	machines map[string][]*machinev1.Machine
	placed   map[string]bool
	// requests holds those that no host has taken, by the canonical name asked for.
	requests map[string][]*CSR
	// names holds the keys of requests by their first label.
	names map[string][]string
}

func newCensus(c *Cluster) *census {
	s := &census{
		cluster: c, machines: map[string][]*machinev1.Machine{}, placed: map[string]bool{},
		requests: map[string][]*CSR{}, names: map[string][]string{},
	}
	for _, machine := range c.Machines {
		keys := []string{NodeRef(machine)}
		if keys[0] == "" {
			keys = append(Addresses(machine.Status.Addresses), ptr.Deref(machine.Spec.ProviderID, ""), machine.Name)
		}
		for _, key := range keys {
			key = Canonical(key)
			if key != "" {
				s.machines[key] = append(s.machines[key], machine)
			}
		}
	}
	for _, csr := range c.CSRs {
		name := Canonical(csr.Node)
		if s.requests[name] == nil {
			s.names[firstLabel(name)] = append(s.names[firstLabel(name)], name)
		}
		s.requests[name] = append(s.requests[name], csr)
	}
	return s
}

func (s *census) ofNode(node *corev1.Node) Host {
	var machines []*machinev1.Machine
	if machine := s.cluster.Machines[s.cluster.annotatedMachine(node)]; machine != nil {
		machines = append(machines, machine)
	}
	keys := append(Addresses(node.Status.Addresses, corev1.NodeInternalIP), node.Name, firstLabel(node.Name), node.Spec.ProviderID)
	for _, key := range keys {
		machines = append(machines, s.machines[Canonical(key)]...)
	}
	return s.find(Named(node.Name), node, machines, Canonical(node.Name))
}

func (s *census) ofMachine(machine *machinev1.Machine) Host {
	ref := NodeRef(machine)
	names := []string{Canonical(ref)}
	for _, label := range hostLabels(machine) {
		names = append(names, s.names[label]...)
	}
	host := s.find(OfMachine(machine.Name), nil, []*machinev1.Machine{machine}, names...)
	host.Vanished = ref != ""
	if s.cluster.Nodes[ref] != nil {
		host.Name = machine.Name // Its Node's name has passed to another host.
	}
	return host
}

// find looks for a target among the given objects and the requests for the given names, and takes what it finds.
func (s *census) find(target Target, node *corev1.Node, machines []*machinev1.Machine, names ...string) Host {
	near := Cluster{Machines: map[string]*machinev1.Machine{}, CSRs: map[string]*CSR{}, HasClusterAPI: s.cluster.HasClusterAPI}
	if node != nil {
		near.Nodes = map[string]*corev1.Node{node.Name: node}
	}
	for _, machine := range machines {
		near.Machines[machine.Name] = machine
	}
	for _, name := range names {
		for _, csr := range s.requests[name] {
			near.CSRs[csr.Name] = csr
		}
	}
	host := near.Find(target)
	host.Cluster = s.cluster
	s.placed[host.MachineName] = true
	for _, csr := range slices.Concat(host.ClientCSRs, host.ServingCSRs) {
		delete(s.requests, Canonical(csr.Node))
	}
	return host
}

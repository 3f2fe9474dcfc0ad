package spec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/node"
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/judge"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/machineset"
	"github.com/nodelife/nodelife/internal/probe"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/wait"
)

// Clone is the scenario's own copy of a live MachineSet.
type Clone struct {
	env   *Env
	entry ledger.Entry
	// machines are those that it has made, oldest first.
	machines []*machinev1.Machine
	replicas int
}

// Member is one of a clone's Machines.
type Member struct {
	// Name is the Machine's.
	Name string
	// Node is its Node as it was once healthy, or nil if the scenario did not wait for one.
	Node *corev1.Node

	clone   *Clone
	machine *machinev1.Machine
}

// Target follows the member's host.
func (m Member) Target() node.Target {
	if m.Node == nil {
		return state.OfMachine(m.Name)
	}
	return state.Existing(m.Node)
}

// DisposableWorker returns a healthy worker that the scenario may destroy, and the clone that made
// it. It never falls back on an existing worker. The scenario must need [DisposableMachine].
func (e *Env) DisposableWorker(ctx context.Context) (*corev1.Node, *Clone) {
	clone := e.CloneMachineSet(ctx)
	return clone.AddWorker(ctx).Node, clone
}

// AddWorker is AddWorkers for one.
func (c *Clone) AddWorker(ctx context.Context) Member { return c.AddWorkers(ctx, 1)[0] }

// AddWorkers boots workers side by side and returns them healthy, with their pool settled and
// the cluster's own health checks kept off them.
func (c *Clone) AddWorkers(ctx context.Context, count int) []Member {
	const doing = "get a healthy disposable worker"
	e := c.env
	members := make([]Member, count)
	for i := range members {
		members[i] = c.AddMachine(ctx)
	}
	for i, member := range members {
		e.must(doing, e.await(ctx, member.Target(), 0, append(judge.Of(Healthy...), judge.Check{Stage: stage.MachineConfig, Judge: judge.PoolAndOperator})))
		found := e.site.Timeline.Find(member.Target())
		if found.Node == nil || found.Machine == nil {
			e.must(doing, fmt.Errorf("%s went as soon as it was healthy", found.Name))
		}
		members[i].Node, members[i].machine = found.Node, found.Machine
		e.must("pause the worker's health checks", e.site.PauseHealthChecks(ctx, e.scenario.ID, found.Machine))
	}
	_, err := e.site.NoteHosts(ctx, c.entry)
	e.must(doing, err)
	return members
}

// AddMachine adds a replica, and returns as soon as its Machine exists.
func (c *Clone) AddMachine(ctx context.Context) Member {
	_, err := c.scaleUp(ctx)
	c.env.must("add a Machine", err)
	newest := c.machines[len(c.machines)-1]
	return Member{Name: newest.Name, clone: c, machine: newest}
}

// Replacement returns the host of the Machine that the clone makes by itself when it has lost one.
func (c *Clone) Replacement(ctx context.Context) (node.Target, error) {
	target, err := c.awaitNewMachine(ctx)
	return target, c.env.claim(err)
}

// Edit changes a clone's provider spec, which is JSON.
type Edit func(ctx context.Context, adapter platform.Adapter, providerSpec []byte) ([]byte, error)

// WithPublicIP asks for a public address. The scenario must need [PublicAddresses].
func WithPublicIP(ctx context.Context, adapter platform.Adapter, providerSpec []byte) ([]byte, error) {
	return adapter.(platform.PublicIP).WithPublicIP(ctx, providerSpec)
}

// CloneMachineSet copies a working MachineSet, with no replicas.
func (e *Env) CloneMachineSet(ctx context.Context, edits ...Edit) *Clone {
	const doing = "clone a MachineSet"
	source, err := machineset.Source(ctx, e.site.Cluster)
	e.must(doing, err)
	e.must(doing, e.site.EnsureSpareHost(ctx, source))
	providerSpec := source.Spec.Template.Spec.ProviderSpec.Value.Raw
	for _, edit := range edits {
		providerSpec, err = edit(ctx, e.site.Adapter, providerSpec)
		e.must(doing, err)
	}
	entry, err := e.site.Clone(ctx, e.scenario.ID, source, providerSpec)
	e.must(doing, err)
	if _, err := e.site.Provider(ctx); err != nil {
		e.Observe("the provider's side is not checked: %v", err)
	}
	return &Clone{env: e, entry: entry}
}

// ScaleUp adds a replica, and returns its host once it has a Machine.
func (c *Clone) ScaleUp(ctx context.Context) (node.Target, error) {
	target, err := c.scaleUp(ctx)
	return target, c.env.claim(err)
}

func (c *Clone) scaleUp(ctx context.Context) (node.Target, error) {
	if err := c.scaleBy(ctx, 1); err != nil {
		return node.Target{}, err
	}
	return c.awaitNewMachine(ctx)
}

func (c *Clone) scaleBy(ctx context.Context, change int) error {
	c.replicas += change
	return c.env.site.Scale(ctx, c.entry, c.replicas)
}

func (c *Clone) awaitNewMachine(ctx context.Context) (node.Target, error) {
	var made *machinev1.Machine
	_, err := c.env.site.Quiet().Await(ctx, wait.Request{
		Target: state.Named(c.entry.MachineSet.Name),
		Checks: []judge.Check{{Stage: stage.Instance, Judge: func(host state.Host) judge.Verdict {
			for name, machine := range host.Cluster.Machines {
				known := slices.ContainsFunc(c.machines, func(m *machinev1.Machine) bool { return m.Name == name })
				if machine.Labels[state.MachineSetLabel] == c.entry.MachineSet.Name && !known {
					made = machine
					return judge.Verdict{Status: judge.Holds}
				}
			}
			return judge.Verdict{Status: judge.Hopeless, Cause: "the MachineSet has not made a Machine"}
		}}},
	})
	if err != nil {
		return node.Target{}, err
	}
	c.machines = append(c.machines, made)
	return state.OfMachine(made.Name), nil
}

// Remove takes a host that the scenario added out of the cluster, the way it came in, and waits
// until its Node, its Machine and its instance are gone.
func (e *Env) Remove(ctx context.Context, target node.Target) error {
	found := e.site.Timeline.Find(target)
	if entry, ok := e.added[found.Name]; ok {
		return e.claim(e.removeHost(ctx, target, entry))
	}
	if found.Machine == nil || found.Node == nil {
		return e.claim(e.await(ctx, target, 0, judge.Of(node.Joined()...))) // It went by itself; this says how.
	}
	for _, entry := range e.site.Ledger.Entries() {
		if entry.MachineSet != nil && entry.MachineSet.Name == found.Machine.Labels[state.MachineSetLabel] {
			if err := e.site.Scale(ctx, entry, 0); err != nil {
				return e.claim(err)
			}
			return e.claim(e.awaitRemoved(ctx, Member{Name: found.Machine.Name, Node: found.Node, machine: found.Machine}))
		}
	}
	return e.claim(fmt.Errorf("the scenario tried to remove %s, which it did not add", found.Name))
}

// awaitRemoved waits until nothing is left of a Machine's host.
func (e *Env) awaitRemoved(ctx context.Context, was Member) error {
	request := wait.Request{Target: was.Target(), Checks: []judge.Check{judge.Gone(was.Name, was.Node)}}
	if inspector, err := e.site.Provider(ctx); err == nil {
		ref := site.RefOf(was.machine)
		if _, physical := e.site.Adapter.(platform.SpareHosts); physical {
			ref.ProviderID = "" // It names the host, which a replacement may take at once.
		}
		request.Probes = []wait.Probe{probe.Remains(func(ctx context.Context) ([]string, error) {
			remains, err := instanceRemains(ctx, inspector, ref)
			parts, sweepErr := e.site.Marked(ctx, was.Name)
			for _, part := range parts {
				remains = append(remains, part.Kind+" "+part.Name)
			}
			return remains, errors.Join(err, sweepErr)
		})}
	}
	_, err := e.site.Await(ctx, request)
	return err
}

func instanceRemains(ctx context.Context, inspector platform.Inspector, ref platform.Ref) ([]string, error) {
	instance, err := inspector.Instance(ctx, ref)
	if err != nil || instance.State == platform.Gone {
		return nil, err
	}
	return []string{fmt.Sprintf("%s is %s", instance.ID, instance.State)}, nil
}

// PublicAddresses waits for proof that a registered host has a public address, and returns what it has.
// Where Nodes list public addresses, it must be the Node that has both an address and a name:
// they are what its kubelet then asks to be certified for.
func (e *Env) PublicAddresses(ctx context.Context, target node.Target) string {
	onNode := e.site.Adapter.(platform.PublicIP).PublicAddressOnNode()
	var proof []string
	e.must("prove that the node is public", e.await(ctx, target, 0, []judge.Check{{Stage: stage.Instance, Judge: func(host state.Host) judge.Verdict {
		var addresses []corev1.NodeAddress
		if host.Node != nil {
			addresses = host.Node.Status.Addresses
		}
		if !onNode && host.Machine != nil {
			addresses = slices.Concat(addresses, host.Machine.Status.Addresses)
		}
		ips, names := state.Addresses(addresses, corev1.NodeExternalIP), state.Addresses(addresses, corev1.NodeExternalDNS)
		if seen := host.Seen.Instance; !onNode && len(ips) == 0 && seen != nil {
			for _, ip := range seen.Value.PublicIPs {
				ips = append(ips, ip.String())
			}
		}
		proof = slices.Concat(ips, names)
		switch {
		case len(ips) == 0:
			return judge.Verdict{Status: judge.Hopeless, Cause: "the host has no public address"}
		case onNode && len(names) == 0:
			return judge.Verdict{Status: judge.Hopeless, Cause: "the host has no public name, as in a VPC without DNS hostnames"}
		}
		return judge.Verdict{Status: judge.NotApplicable}
	}}}))
	return strings.Join(proof, ", ")
}

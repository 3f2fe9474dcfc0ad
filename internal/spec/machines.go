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
	"github.com/nodelife/nodelife/internal/probe"
	"github.com/nodelife/nodelife/internal/site"
	"github.com/nodelife/nodelife/internal/state"
	"github.com/nodelife/nodelife/internal/stock"
	"github.com/nodelife/nodelife/internal/wait"
)

// Clone is a copy of a live MachineSet that the scenario has to itself.
type Clone struct {
	env *Env
	lot *stock.Lot
	// machines are those that the scenario has been given, oldest first.
	machines []*machinev1.Machine
	// ordered counts the replicas that it came with and that the scenario has not been given yet.
	ordered int
}

// Member is one of a clone's Machines.
type Member struct {
	// Name is the Machine's.
	Name string
	// Node is its Node as it was once healthy, or nil if the scenario did not wait for one.
	Node  *corev1.Node
	Clone *Clone

	machine *machinev1.Machine
}

// Target follows the member's host.
func (m Member) Target() node.Target {
	if m.Node == nil {
		return state.OfMachine(m.Name)
	}
	return state.Existing(m.Node)
}

// AddMachine adds a replica, and returns as soon as its Machine exists.
func (c *Clone) AddMachine(ctx context.Context) Member {
	_, err := c.scaleUp(ctx)
	c.env.must("add a Machine", err)
	newest := c.machines[len(c.machines)-1]
	return Member{Name: newest.Name, Clone: c, machine: newest}
}

// Replacement returns the host of the Machine that the clone makes by itself when it has lost one, which must be gone.
func (c *Clone) Replacement(ctx context.Context) (node.Target, error) {
	c.env.stock.Replaced()
	target, err := c.awaitNewMachine(ctx)
	return target, c.env.claim(err)
}

// WithPublicIP asks for a public address. The scenario must need [PublicAddresses].
func WithPublicIP(ctx context.Context, adapter platform.Adapter, providerSpec []byte) ([]byte, error) {
	return adapter.(platform.PublicIP).WithPublicIP(ctx, providerSpec)
}

// CloneMachineSet copies a working MachineSet, with no replicas.
func (e *Env) CloneMachineSet(ctx context.Context, edits ...site.Edit) *Clone {
	entry, err := e.site.Clone(ctx, e.scenario.ID, edits...)
	e.must("clone a MachineSet", err)
	return e.clone(ctx, &stock.Lot{Entry: entry})
}

func (e *Env) clone(ctx context.Context, lot *stock.Lot) *Clone {
	if _, err := e.site.Provider(ctx); err != nil {
		e.Observe("the provider's side is not checked: %v", err)
	}
	clone := &Clone{env: e, lot: lot, ordered: lot.Size}
	e.clones[clone.name()] = clone
	e.rely(clone.cloneChanged)
	return clone
}

func (c *Clone) name() string { return c.lot.Entry.MachineSet.Name }

// ScaleUp adds a replica, and returns its host once it has a Machine.
func (c *Clone) ScaleUp(ctx context.Context) (node.Target, error) {
	target, err := c.scaleUp(ctx)
	return target, c.env.claim(err)
}

func (c *Clone) scaleUp(ctx context.Context) (node.Target, error) {
	if c.ordered > 0 {
		c.ordered--
	} else if err := c.scaleBy(ctx, 1); err != nil {
		return node.Target{}, err
	}
	return c.awaitNewMachine(ctx)
}

func (c *Clone) scaleBy(ctx context.Context, change int) error {
	// This write would erase the evidence of somebody else's.
	if act, _, err := c.rescaled(ctx); err != nil {
		return err
	} else if act != nil {
		return &Interference{Act: *act}
	}
	c.lot.Size += change
	return c.env.site.Scale(ctx, c.lot.Entry, c.lot.Size)
}

func (c *Clone) awaitNewMachine(ctx context.Context) (node.Target, error) {
	var made *machinev1.Machine
	_, err := c.env.site.Quiet().Await(ctx, wait.Request{
		Target: state.Named(c.name()),
		Checks: []judge.Check{{Stage: stage.Instance, Judge: func(host state.Host) judge.Verdict {
			for _, made = range host.Cluster.MachinesOf(c.name()) {
				if !slices.ContainsFunc(c.machines, func(known *machinev1.Machine) bool { return known.Name == made.Name }) {
					return judge.Verdict{Status: judge.NotApplicable} // A MachineSet is no host, and gets no row in the reports.
				}
			}
			return judge.Verdict{Status: judge.Hopeless, Cause: "the MachineSet has not made a Machine"}
		}}},
	})
	if err != nil {
		return node.Target{}, err
	}
	c.machines = append(c.machines, made)
	// Only now, so that in a full account it is the later scenario's worker that gets no instance.
	c.env.refill(ctx)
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
	clone := e.clones[found.Machine.Labels[state.MachineSetLabel]]
	if clone == nil {
		return e.claim(fmt.Errorf("the scenario tried to remove %s, which it did not add", found.Name))
	}
	e.letGo(clone.name())
	if err := clone.scaleBy(ctx, -clone.lot.Size); err != nil {
		return e.claim(err)
	}
	return e.claim(e.awaitRemoved(ctx, Member{Name: found.Machine.Name, Node: found.Node, machine: found.Machine}))
}

// awaitRemoved waits until nothing is left of a Machine's host.
func (e *Env) awaitRemoved(ctx context.Context, was Member) error {
	gone := judge.Gone(was.Name, was.Node)
	if err := e.awaitLeaving(ctx, was, gone); err != nil {
		return err
	}
	inspector, err := e.site.ProviderForLeaks(ctx)
	if err != nil {
		e.site.NoteUnchecked(stage.Removed, site.LeakClaim, err.Error())
		return context.Cause(ctx)
	}
	ref := site.RefOf(was.machine)
	if e.site.Physical() {
		ref.ProviderID = "" // It names the host, which a replacement may take at once.
	}
	held := probe.Remains(func(ctx context.Context) ([]string, error) {
		remains, err := instanceRemains(ctx, inspector, ref)
		parts, sweepErr := e.site.Marked(ctx, was.Name)
		for _, part := range parts {
			remains = append(remains, part.Kind+" "+part.Name)
		}
		return remains, errors.Join(err, sweepErr)
	})
	_, err = e.site.Await(ctx, wait.Request{Target: was.Target(), Checks: []judge.Check{gone}, Probes: []wait.Probe{held}})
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

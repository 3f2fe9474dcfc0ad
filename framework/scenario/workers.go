package scenario

import (
	"context"
	"strconv"

	"github.com/nodelife/nodelife/framework/internal/change/workers"
	"github.com/nodelife/nodelife/framework/platform"
)

// Workers is a scenario's one declaration of its workers. From it the suite checks the cluster beforehand,
// keeps to --max-extra-workers, and passes a healthy worker on to the next scenario. [Env] refuses to go beyond it.
//
// [AddsOne], [SharesOne] and [SpendsOne] make the usual ones.
type Workers struct {
	// From is where they come from.
	From Source
	// AtOnce is the most that it has at a time, not counting one whose Machine is being deleted.
	AtOnce int
	// UpTo, if set, is the most that it has at a time where --max-extra-workers allows more than AtOnce.
	// Physical hosts are few, so it has no effect on them. See [Env.MaxWorkers].
	UpTo int
	// Takes counts the healthy workers that it asks for, where any will do. A worker whose
	// join is the thing under test is not among them.
	Takes int
	// Leaves counts those that are healthy when it has passed.
	Leaves int
	// Sets says how the workers that it takes must be spread over MachineSets.
	Sets Sets
	// Replaces is true if its MachineSet makes a Machine while the one before is still being deleted.
	Replaces bool
}

// AddsOne is for a scenario that boots a worker with [Env.AddWorker], tests its join, and removes it.
func AddsOne(from Source) Workers { return Workers{From: from, AtOnce: 1} }

// SharesOne is for a scenario that gets a worker with [Env.TakeWorker], and proves at its end that the worker is healthy again.
func SharesOne(from Source) Workers { return Workers{From: from, AtOnce: 1, Takes: 1, Leaves: 1} }

// SpendsOne is for a scenario that gets a worker with [Env.TakeWorker], and leaves it of no use.
func SpendsOne(from Source) Workers { return Workers{From: from, AtOnce: 1, Takes: 1, Sets: OneEach} }

// Source is where a scenario's workers come from. Its value follows "needs:" in the scenario's labels.
type Source string

const (
	// NewMachine is a Machine in a clone of one of the cluster's MachineSets, for a scenario that only adds it.
	NewMachine Source = "machineset"
	// DisposableMachine is such a Machine for a scenario that may destroy it.
	DisposableMachine Source = "disposable-machine"
	// DisposableHost is a DisposableMachine if the cluster has a MachineSet, and otherwise a host that is added by hand.
	DisposableHost Source = "disposable-host"
	// SpareWorker is a DisposableMachine if the cluster has a MachineSet, and otherwise one of the cluster's own workers,
	// drained. With --node it is always that one. The scenario may do only what the worker recovers from by itself.
	SpareWorker Source = "spare-worker"
	// HostByHand is a VM or a spare physical host that the suite adds without the Machine API.
	HostByHand Source = "host-by-hand"
	// VirtualMachine is a HostByHand that is a VM.
	VirtualMachine Source = "virtual-machine"
	// SpareHost is a physical host that is not a member, added the way that this cluster takes one.
	SpareHost Source = "spare-host"
)

// Sets is a scenario's interest in its workers' MachineSets.
type Sets int

const (
	// AnySet is for a scenario that leaves the MachineSet alone.
	AnySet = Sets(workers.AnySet)
	// OneEach is for a scenario that scales a worker's MachineSet down, or spends all of it.
	OneEach = Sets(workers.OneEach)
	// OneForAll is for a scenario that has a controller choose among its workers. They differ in age.
	OneForAll = Sets(workers.OneForAll)
)

// needs returns what the workers take of the platform. The run's preflight checks the rest of each source.
func (w Workers) needs() []Need {
	source := Need{Name: string(w.From)}
	physical := func(c *Cluster) bool { return c.Traits().Physical }
	switch w.From {
	case "":
		return nil
	case HostByHand:
		source.Platforms = []string{"vsphere", "baremetal"}
		source.Capable = Has[platform.Provisioner]
	case VirtualMachine:
		source.Platforms = []string{"vsphere"}
		source.Capable = func(c *Cluster) bool { return Has[platform.Provisioner](c) && !physical(c) }
	case SpareHost:
		source.Platforms = []string{"baremetal"}
		source.Capable = func(c *Cluster) bool { return c.Adapter() != nil && physical(c) }
	}
	if w.AtOnce < 2 {
		return []Need{source}
	}
	return []Need{source, severalMachines(w.AtOnce)}
}

// severalMachines is room for that many workers at once, which only a platform of physical hosts can lack.
func severalMachines(count int) Need {
	words := strconv.Itoa(count)
	if count == 2 {
		words = "two"
	}
	effect := "runs " + words + " of them at once"
	return Need{Name: words + "-machines", Effect: effect, Check: func(ctx context.Context, c *Cluster) error {
		spares, physical := c.Adapter().(platform.SpareHosts)
		if !physical {
			return nil
		}
		source, err := c.SourceMachineSet(ctx)
		if err != nil {
			return err
		}
		free, err := spares.AvailableHosts(ctx, source.Spec.Template.Spec.ProviderSpec.Value.Raw)
		if err == nil && len(free) < count {
			err = platform.NotApplicable("it takes %s available BareMetalHosts, and the cluster has %d", words, len(free))
		}
		return err
	}}
}

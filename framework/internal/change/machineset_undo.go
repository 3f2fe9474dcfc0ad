package change

import (
	"context"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

func (c *Client) undoMachineSet(ctx context.Context, entry ledger.Entry) error {
	name := entry.MachineSet.Name
	template, err := c.templateOfClone(ctx, entry)
	if err != nil {
		return err
	}
	if err := c.protectOthersPods(ctx, entry); err != nil {
		return err
	}
	if template != nil && entry.MachineSet.Template == nil {
		if err := c.emptyMirrored(ctx, entry); err != nil {
			return err
		}
	}
	if _, theirs, err := c.deleteUnlessAdopted(ctx, entry, c.addressOfSet(entry.MachineSet.Namespace(), name)); err != nil {
		return err
	} else if theirs {
		return c.handOverTemplate(ctx, entry.MachineSet.Template, name)
	}
	if err := c.removeAllMachines(ctx, entry); err != nil {
		return err
	}

	ctx, cancel := c.bounded(ctx)
	defer cancel()
	if template != nil {
		if err := c.removeFromClusterAPI(ctx, entry, *template); err != nil {
			return err
		}
	}
	if err := c.sweep(ctx, name+"-"); err != nil {
		return err
	}
	entry, _ = c.Ledger.Entry(entry.ID)
	return c.forgetHosts(ctx, entry)
}

// protectOthersPods precedes the deletion of a clone's Machines. The Machine API's drain would evict any pod,
// whatever that would lose. Cluster API may not drain at all, so the suite evicts the pods there.
func (c *Client) protectOthersPods(ctx context.Context, entry ledger.Entry) error {
	machines, err := c.NoteHosts(ctx, entry)
	if err != nil {
		return err
	}
	for _, machine := range machines {
		name := state.NodeRef(&machine)
		if name == "" || machine.DeletionTimestamp != nil {
			continue
		}
		if err := c.awaitNothingToLose(ctx, name); err != nil {
			return err
		}
		if state.ByClusterAPI(&machine) {
			if err := c.drainOthers(ctx, entry, name); err != nil {
				return err
			}
		}
	}
	return nil
}

// removeAllMachines looks again and again, as a set may disappear before its Machines, while its controller is making one.
func (c *Client) removeAllMachines(ctx context.Context, entry ledger.Entry) error {
	for {
		machines, err := c.NoteHosts(ctx, entry)
		if err != nil || len(machines) == 0 {
			return err
		}
		if err := c.removeMachines(ctx, entry, machines); err != nil {
			return err
		}
	}
}

func (c *Client) removeMachines(ctx context.Context, entry ledger.Entry, machines []machinev1.Machine) error {
	for _, machine := range machines {
		if err := c.ReleaseHooks(ctx, &machine); err != nil {
			return err
		}
		if err := cluster.DeleteExactly(ctx, &machine, c.Cluster.Machines(machine.Namespace).Delete); err != nil {
			return err
		}
	}
	for _, machine := range machines {
		var others []corev1.Pod
		var err error
		if node := state.NodeRef(&machine); node != "" {
			if others, err = c.OthersPods(ctx, node); err != nil {
				return err
			}
		}
		// The timeline may not have heard of a Machine that is this new, so the API is asked.
		limited, cancel := within(ctx, c.TimeoutsOf(state.Host{Machine: &machine})[stage.Removed]+LongestGrace(others))
		last, client := &machine, c.Cluster.Machines(machine.Namespace)
		err = cluster.Until(limited, client.Untyped, machine.Name, func(stored *unstructured.Unstructured) bool {
			if stored == nil {
				return true
			}
			if now, err := client.Decode(stored, nil); err == nil {
				last = now
			}
			return false
		})
		cancel()
		if err != nil {
			stuck := check.Judge(stage.Removed, state.Host{Machine: last})
			protected, _ := ProtectedPods(ctx, c.Cluster.Kube, others) // It only makes the message more exact.
			return fmt.Errorf("%s: %w", strings.Join(append(stuck.Details, protected...), "; "), err)
		}
		// A host that was still booting may have got its name only now.
		if err := c.NoteMachines(ctx, entry, []machinev1.Machine{*last}); err != nil {
			return err
		}
	}
	return nil
}

// ReleaseHooks removes the suite's lifecycle hooks from a Machine, and leaves anyone else's.
func (c *Client) ReleaseHooks(ctx context.Context, of *machinev1.Machine) error {
	name := of.Name
	ours := func(hook machinev1.LifecycleHook) bool { return hook.Owner == state.Domain }
	err := cluster.Edit(ctx, c.Cluster.Machines(of.Namespace), name, func(machine *machinev1.Machine) {
		hooks := &machine.Spec.LifecycleHooks
		hooks.PreDrain = slices.DeleteFunc(hooks.PreDrain, ours)
		hooks.PreTerminate = slices.DeleteFunc(hooks.PreTerminate, ours)
	})
	if cluster.IgnoreNotFound(err) != nil {
		return fmt.Errorf("changing the lifecycle hooks of Machine %s: %w", name, err)
	}
	return nil
}

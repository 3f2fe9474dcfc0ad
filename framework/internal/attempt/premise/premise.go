// Package premise finds the acts of other people that a verdict must not rest on.
//
// Each rule is a pure function, and needs evidence: a field's manager, a taint, a label, or one of
// the run's own objects that is not as the run left it. Without evidence a failure stays the product's.
package premise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/check"
	"github.com/nodelife/nodelife/framework/internal/actor"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// Act is what somebody else did. A nil one means that the premise holds.
type Act struct {
	// Fault is the kind of act, and Detail has the names and times.
	check.Fault
	Detail string
}

// Actf returns an act with a formatted detail.
func Actf(what check.Fault, format string, args ...any) *Act {
	return &Act{Fault: what, Detail: fmt.Sprintf(format, args...)}
}

var scaledByOthers = check.NewFault("machineset-scaled-by-others", "somebody else scaled the run's MachineSet")

// Rescaled is for a clone that the run last scaled to size, and is nil for one that has gone.
// It also reports whether the act can have deleted a Machine.
func Rescaled(name string, set *machinev1.MachineSet, size int) (act *Act, deletes bool) {
	if set == nil || set.DeletionTimestamp != nil {
		fault := check.NewFault("machineset-deleted-by-others", "somebody else deleted the run's MachineSet")
		return Actf(fault, "MachineSet %s", name), true
	}
	if by := state.WriterOf(set, "f:spec", "f:replicas"); by.IsStranger() {
		replicas := int(ptr.Deref(set.Spec.Replicas, 1))
		return Actf(scaledByOthers, "MachineSet %s was scaled to %d with %s, and the run had set %d", name, replicas, by, size),
			replicas <= size
	}
	if size > 0 && scaledToZero(set) {
		return Actf(scaledByOthers, "MachineSet %s was scaled to 0, and the run had set %d", name, size), true
	}
	if by := state.WriterOf(set, "f:spec", "f:deletePolicy"); by.IsStranger() {
		fault := check.NewFault("machineset-changed-by-others", "somebody else changed the run's MachineSet")
		return Actf(fault, "the delete policy of MachineSet %s was set with %s", name, by), false
	}
	return nil, false
}

// LeftToAutoscaler reports whether a clone has been scaled by nobody but the run and the cluster autoscaler.
// The clone is nil once it has gone.
func LeftToAutoscaler(set *machinev1.MachineSet) bool {
	if set == nil || set.DeletionTimestamp != nil {
		return false
	}
	return actor.OfWriter(state.WriterOf(set, "f:spec", "f:replicas")) != actor.Person
}

// scaledToZero recognises a write through the scale subresource. A Scale object leaves out a zero, so the replicas then have no manager.
func scaledToZero(set *machinev1.MachineSet) bool {
	return ptr.Deref(set.Spec.Replicas, 1) == 0 && state.WriterOf(set, "f:spec", "f:replicas") == ""
}

// mayBeOthers is true of an unknown writer too, since an excuse only ever gives "could not test".
func mayBeOthers(by state.Writer) bool {
	who := actor.OfWriter(by)
	return who != actor.Product && who != actor.Suite
}

// DrainHeld is for a Machine, which may be nil, whose drain did not go as the scenario expected.
func DrainHeld(machine *machinev1.Machine) *Act {
	if machine == nil {
		return nil
	}
	by := state.WriterOf(machine, "f:metadata", "f:annotations", "f:"+facts.SkipDrain)
	if _, skipped := machine.Annotations[facts.SkipDrain]; skipped && mayBeOthers(by) {
		fault := check.NewFault("drain-waived-by-others", "somebody else asked that the node not be drained")
		return Actf(fault, "Machine %s has the annotation %s", machine.Name, facts.SkipDrain)
	}
	return heldByHook(machine, "pre-drain", machine.Spec.LifecycleHooks.PreDrain)
}

// RemovalHeld is for a host that has not gone. A clone's Machines start with no hook.
func RemovalHeld(host state.Host) *Act {
	if machine := host.Machine; machine != nil && machine.DeletionTimestamp != nil {
		hooks := machine.Spec.LifecycleHooks
		if act := heldByHook(machine, "lifecycle", slices.Concat(hooks.PreDrain, hooks.PreTerminate)); act != nil {
			return act
		}
		for _, finalizer := range machine.Finalizers {
			products := strings.Contains(finalizer, "openshift.io") ||
				strings.Contains(finalizer, "metal3.io") ||
				strings.Contains(finalizer, "x-k8s.io")
			if !products && mayBeOthers(state.WriterOf(machine, "f:metadata", "f:finalizers", fmt.Sprintf("v:%q", finalizer))) {
				fault := check.NewFault("others-finalizer-holds-machine", "somebody else's finalizer holds the Machine")
				return Actf(fault, "Machine %s has the finalizer %s", machine.Name, finalizer)
			}
		}
	}
	return NodeHeld(host.Node)
}

// NodeHeld is for a Node, which may be nil, whose deletion has not ended.
func NodeHeld(node *corev1.Node) *Act {
	if node == nil || node.DeletionTimestamp == nil {
		return nil
	}
	for _, finalizer := range node.Finalizers {
		if by := state.WriterOf(node, "f:metadata", "f:finalizers", fmt.Sprintf("v:%q", finalizer)); by.IsStranger() {
			fault := check.NewFault("others-finalizer-holds-node", "somebody else's finalizer holds the Node")
			return Actf(fault, "%s has the finalizer %s, added with %s", node.Name, finalizer, by)
		}
	}
	return nil
}

func heldByHook(machine *machinev1.Machine, kind string, hooks []machinev1.LifecycleHook) *Act {
	for _, hook := range hooks {
		key := fmt.Sprintf(`k:{"name":%q}`, hook.Name)
		by := cmp.Or(state.WriterOf(machine, "f:spec", "f:lifecycleHooks", "f:preDrain", key),
			state.WriterOf(machine, "f:spec", "f:lifecycleHooks", "f:preTerminate", key))
		if hook.Owner != state.Domain && !by.IsProduct() {
			held := check.NewFault("others-hook-holds-machine", "somebody else's "+kind+" hook holds the Machine")
			return Actf(held, "Machine %s has the hook %s of %s", machine.Name, hook.Name, hook.Owner)
		}
	}
	return nil
}

package clusterapi

import (
	"cmp"
	"maps"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/state"
)

const (
	// pausedCondition is true of a Machine or a set on which its own API's controllers do not act.
	pausedCondition machinev1.ConditionType = "Paused"
	// Synchronized is true on the Machine API's side once OpenShift has brought the mirror up to date.
	Synchronized machinev1.ConditionType = "Synchronized"
)

// Mirrored is a kind of which OpenShift keeps a copy in each API, under one name.
type Mirrored interface {
	*machinev1.Machine | *machinev1.MachineSet
	state.Object
}

// authorityOf says which API the Machine API's side names, and gives its conditions.
func authorityOf(object state.Object) (machinev1.MachineAuthority, *[]machinev1.Condition) {
	if set, isSet := object.(*machinev1.MachineSet); isSet {
		return cmp.Or(set.Status.AuthoritativeAPI, set.Spec.AuthoritativeAPI), &set.Status.Conditions
	}
	machine := object.(*machinev1.Machine)
	return cmp.Or(machine.Status.AuthoritativeAPI, machine.Spec.AuthoritativeAPI), &machine.Status.Conditions
}

// IsMoving reports whether the Machine API's side of a Machine asks for an API that does not have the Machine yet.
func IsMoving(old *machinev1.Machine) bool {
	authority, _ := authorityOf(old)
	return authority != old.Spec.AuthoritativeAPI
}

// ConditionHolds reports whether a Machine or a MachineSet has a condition that is true.
func ConditionHolds(object state.Object, kind machinev1.ConditionType) bool {
	_, conditions := authorityOf(object)
	return Conditions(*conditions).Of(kind).Status == corev1.ConditionTrue
}

// IsPaused reports whether no controller acts on a view. It is then a mirror, or somebody has paused it or its whole cluster.
func IsPaused(view state.Object) bool { return ConditionHolds(view, pausedCondition) }

// Authoritative returns the side of a Machine or a MachineSet on which the controllers act. Old is the Machine API's side, and twin
// a view. If one is nil it returns the other, even a mirror: nothing has gone until both sides have.
func Authoritative[T Mirrored](old, twin T) T {
	if old == nil || twin == nil {
		return cmp.Or(old, twin)
	}
	authority, conditions := authorityOf(old)
	if authority != machinev1.MachineAuthorityClusterAPI {
		return old
	}
	twin = twin.DeepCopyObject().(T)
	// A Machine that was moved is younger in Cluster API than its own Node.
	if created := old.GetCreationTimestamp(); created.Time.Before(twin.GetCreationTimestamp().Time) {
		twin.SetCreationTimestamp(created)
	}
	if current := Conditions(*conditions).Of(Synchronized); current.Type != "" {
		_, own := authorityOf(twin)
		*own = append(*own, current)
	}
	return twin
}

// Merged returns the [Authoritative] side of each name in two maps. It leaves out a paused view that is no mirror.
func Merged[T Mirrored](old, twins map[string]T) map[string]T {
	merged := maps.Clone(old)
	for name, twin := range twins {
		if old[name] != nil || !IsPaused(twin) {
			merged[name] = Authoritative(old[name], twin)
		}
	}
	return merged
}

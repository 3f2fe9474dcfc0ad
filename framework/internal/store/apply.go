// Package store is the one way in for objects: watches, lists, dumps and recordings all fill a state.Cluster through it.
package store

import (
	"reflect"

	"github.com/nodelife/nodelife/framework/state"
)

// Event is a change to one object, as a watch tells of it.
type Event struct {
	// Object is the new form, or the last one of an object that was deleted.
	Object state.Object
	// Deleted is true if the object has gone.
	Deleted bool
	// NearOutage is true if the event came as the API returned from an outage, or soon after.
	NearOutage bool
	// Listed is true if the event comes from a list, which skips the object's earlier changes.
	Listed bool
}

// Deleted is how Apply describes an object that has gone.
const Deleted = "deleted"

// Apply takes over an event's object, and adds to the cluster's history.
// It returns a line for each state that the object passed through, with what the stages look at.
// An object of another kind is ignored.
func Apply(c *state.Cluster, event Event) []string {
	if kind, ok := keeperOf(event.Object); ok {
		return kind.apply(c, event)
	}
	return nil
}

// Add takes over an object for a snapshot, which has no history. An object of another kind is ignored.
func Add(c *state.Cluster, object state.Object) {
	if kind, ok := keeperOf(object); ok {
		kind.add(c, object)
	}
}

func keeperOf(object state.Object) (keeper, bool) {
	for _, resource := range resources {
		if resource.holds(object) {
			trimManagedFields(object)
			return resource.keeper, true
		}
	}
	return nil, false
}

// keeper is rules without its type parameters.
type keeper interface {
	newObject() state.Object
	holds(state.Object) bool
	add(*state.Cluster, state.Object)
	apply(*state.Cluster, Event) []string
}

// rules say how API objects of type T are kept as values of type S.
type rules[T state.Object, S any] struct {
	in func(*state.Cluster) map[string]S
	// inSeveralNamespaces has the objects keyed by NAMESPACE/NAME.
	inSeveralNamespaces bool
	// reduce drops what no stage reads, and reports whether the object is of interest.
	reduce func(object T, snapshot bool) (S, bool)
	// describe is nil for a kind that no stage looks at, and that therefore has no place in a timeline.
	describe func(S) string
	// follow, if set, adds to the history once the state has the event. Before is nil for a new object.
	// It reports whether the object has replaced another of the same name.
	follow func(c *state.Cluster, before, now S, event Event) (replaced bool)
	// outlivesDeletion, if set, picks the deleted objects that are kept.
	outlivesDeletion func(S) bool
}

func (rules[T, S]) newObject() state.Object {
	return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(state.Object)
}

func (rules[T, S]) holds(object state.Object) bool {
	_, ok := object.(T)
	return ok
}

func (r rules[T, S]) add(c *state.Cluster, object state.Object) {
	if reduced, ok := r.reduce(object.(T), true); ok {
		r.in(c)[object.GetName()] = reduced
	}
}

func (r rules[T, S]) apply(c *state.Cluster, event Event) []string {
	now, ok := r.reduce(event.Object.(T), false)
	if !ok {
		return nil
	}
	objects, name := r.in(c), event.Object.GetName()
	if r.inSeveralNamespaces {
		name = event.Object.GetNamespace() + "/" + name
	}
	before := objects[name]
	gone := event.Deleted && (r.outlivesDeletion == nil || !r.outlivesDeletion(now))
	if gone {
		delete(objects, name)
	} else {
		objects[name] = now
	}
	replaced := r.follow != nil && r.follow(c, before, now, event)
	switch {
	case r.describe == nil:
		return nil
	case gone:
		return []string{Deleted}
	case replaced:
		return []string{Deleted, r.describe(now)}
	}
	return []string{r.describe(now)}
}

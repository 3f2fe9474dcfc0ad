// Package timeline keeps a cluster's state current from one set of informers, and records how it changed.
package timeline

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/observe/recording"
	"github.com/nodelife/nodelife/framework/internal/store"
	"github.com/nodelife/nodelife/framework/state"
)

// Schema is the version of a saved timeline.
const Schema = 1

// Transition is one difference in what the stages look at.
type Transition struct {
	At   time.Time `json:"at"`
	Kind string    `json:"kind"`
	Name string    `json:"name"`
	// State sums the object up after the change, or is "deleted".
	State string `json:"state"`
}

// Saved is a timeline as it is stored.
type Saved struct {
	Schema  int          `json:"schema"`
	Changes []Transition `json:"changes"`
}

// Timeline is safe for concurrent use.
type Timeline struct {
	mu      sync.Mutex
	cluster *state.Cluster
	changes []Transition
	latest  map[[2]string]string
	changed chan struct{}
	// recorder may be nil.
	recorder *recording.Recorder
	// handle, if set, takes each event in place of the state.
	handle Handler
	// quietSince is the time of the last change, or of the last outage's end.
	quietSince time.Time

	// unwatched holds the kinds that have no open watch.
	unwatched   map[string]bool
	cutOffSince time.Time
	cutOffTotal time.Duration
	// recoveredAt is the end of the last outage's aftermath.
	recoveredAt time.Time

	watchdog watchdog
	stops    stops
}

// New returns a timeline that nothing feeds yet.
func New(cluster *state.Cluster) *Timeline {
	return &Timeline{
		cluster: cluster, latest: map[[2]string]string{}, changed: make(chan struct{}), quietSince: time.Now(),
		unwatched: map[string]bool{}, watchdog: watchdog{last: time.Now()},
	}
}

// Read shows the current state to look, which must not keep its maps. The channel is closed at the next change.
func (t *Timeline) Read(look func(*state.Cluster)) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	look(t.cluster)
	return t.changed
}

// Until returns once the state satisfies done.
func (t *Timeline) Until(ctx context.Context, done func(*state.Cluster) bool) error {
	for {
		var ok bool
		changed := t.Read(func(c *state.Cluster) { ok = done(c) })
		if ok {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		}
	}
}

// Nodes returns the Nodes that keep accepts, by name.
func (t *Timeline) Nodes(keep func(*corev1.Node) bool) (nodes []*corev1.Node) {
	t.Read(func(c *state.Cluster) { nodes = state.Sorted(c.Nodes) })
	return slices.DeleteFunc(nodes, func(node *corev1.Node) bool { return !keep(node) })
}

// Find returns what is known of a target now, without the cluster around it.
func (t *Timeline) Find(target state.Target) (host state.Host) {
	t.Read(func(c *state.Cluster) { host = c.Find(target) })
	host.Cluster = nil
	return host
}

// Update changes the state and wakes the readers.
func (t *Timeline) Update(change func(*state.Cluster)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(t.cluster)
	close(t.changed)
	t.changed = make(chan struct{})
}

// apply passes an event to the state, and records what it changed. It must be called within Update.
func (t *Timeline) apply(kind state.Kind, object state.Object, deleted, listed bool) {
	key := [2]string{strings.TrimSuffix(string(kind), "s"), object.GetName()}
	event := store.Event{Object: object, Deleted: deleted, NearOutage: t.nearOutage(), Listed: listed}
	if t.handle != nil {
		t.handle(kind, event)
		return
	}
	summaries := store.Apply(t.cluster, event)
	t.recorder.Event(kind, event)
	for _, summary := range summaries {
		if t.latest[key] != summary {
			t.latest[key], t.quietSince = summary, time.Now()
			t.changes = append(t.changes, Transition{At: time.Now().UTC(), Kind: key[0], Name: key[1], State: summary})
		}
	}
}

// Since returns the changes from a moment on.
func (t *Timeline) Since(from time.Time) Saved {
	t.mu.Lock()
	defer t.mu.Unlock()
	saved := Saved{Schema: Schema, Changes: []Transition{}}
	for _, change := range t.changes {
		if !change.At.Before(from) {
			saved.Changes = append(saved.Changes, change)
		}
	}
	return saved
}

// QuietFor returns how long nothing is known to have changed. Time in which the API was unreachable does not count.
func (t *Timeline) QuietFor() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.unwatched) > 0 {
		return 0
	}
	return time.Since(t.quietSince)
}

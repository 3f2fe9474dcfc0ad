package timeline

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/state"
)

// mirror is the store that a reflector fills. It passes each change of one kind to the timeline.
type mirror struct {
	timeline *Timeline
	kind     state.Kind
	// choose is set for a kind that comes through several watches. It is called under the timeline's lock.
	choose chooser
	// replaced is called whenever the whole kind has been read afresh.
	replaced func()
	objects  map[string]state.Object
}

func (m *mirror) Add(item any) error    { return m.change(item, false) }
func (m *mirror) Update(item any) error { return m.change(item, false) }
func (m *mirror) Delete(item any) error { return m.change(item, true) }
func (m *mirror) Resync() error         { return nil }

func (m *mirror) change(item any, deleted bool) error {
	object, err := m.asObject(item)
	if err != nil {
		return err
	}
	if deleted {
		delete(m.objects, object.GetName())
	} else {
		m.objects[object.GetName()] = object
	}
	m.timeline.Update(func(*state.Cluster) { m.apply(object, deleted, false) })
	return nil
}

// Replace is one update, so that no wait judges half of a list.
func (m *mirror) Replace(items []any, _ string) error {
	before, now := m.objects, make(map[string]state.Object, len(items))
	for _, item := range items {
		object, err := m.asObject(item)
		if err != nil {
			return err
		}
		now[object.GetName()] = object
	}
	m.objects = now
	m.timeline.Update(func(*state.Cluster) {
		for name, object := range before {
			if now[name] == nil {
				// Applying an object trims it, and readers may hold this one.
				m.apply(object.DeepCopyObject().(state.Object), true, true)
			}
		}
		for _, object := range now {
			m.apply(object, false, true)
		}
	})
	m.replaced()
	return nil
}

func (m *mirror) apply(object state.Object, deleted, listed bool) {
	if m.choose != nil {
		object, deleted = m.choose(object, deleted)
	}
	if object != nil {
		m.timeline.apply(m.kind, object, deleted, listed)
	}
}

func (m *mirror) asObject(item any) (state.Object, error) {
	if ofClusterAPI, is := item.(*unstructured.Unstructured); is && !clusterapi.IsProviders(ofClusterAPI) {
		return clusterapi.View(ofClusterAPI)
	}
	object, ok := item.(state.Object)
	if !ok {
		return nil, fmt.Errorf("the API sent a %T among the %s", item, m.kind)
	}
	return object, nil
}

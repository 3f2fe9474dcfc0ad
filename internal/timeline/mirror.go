package timeline

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/internal/state"
)

// mirror is the store that a reflector fills. It passes each change of one kind to the timeline.
type mirror[T object] struct {
	timeline *Timeline
	apply    func(_ T, gone bool)
	// replaced is called whenever the whole kind has been read afresh.
	replaced func()
	objects  map[string]T
}

func (m *mirror[T]) Add(item any) error    { return m.change(item, false) }
func (m *mirror[T]) Update(item any) error { return m.change(item, false) }
func (m *mirror[T]) Delete(item any) error { return m.change(item, true) }
func (m *mirror[T]) Resync() error         { return nil }

func (m *mirror[T]) change(item any, gone bool) error {
	object, err := trimmed[T](item)
	if err != nil {
		return err
	}
	if m.objects[object.GetName()] = object; gone {
		delete(m.objects, object.GetName())
	}
	m.timeline.Update(func(*state.Cluster) { m.apply(object, gone) })
	return nil
}

// Replace is one update, so that no wait judges half of a list.
func (m *mirror[T]) Replace(items []any, _ string) error {
	before, now := m.objects, make(map[string]T, len(items))
	for _, item := range items {
		object, err := trimmed[T](item)
		if err != nil {
			return err
		}
		now[object.GetName()] = object
	}
	m.objects = now
	m.timeline.Update(func(*state.Cluster) {
		for name, object := range before {
			if _, still := now[name]; !still {
				m.apply(object, true)
			}
		}
		for _, object := range now {
			m.apply(object, false)
		}
	})
	m.replaced()
	return nil
}

// trimmed drops the bulk that no stage reads.
func trimmed[T object](item any) (T, error) {
	object, ok := item.(T)
	if !ok {
		return object, fmt.Errorf("the API sent a %T for a %T", item, object)
	}
	state.TrimManagedFields(object)
	if node, ok := item.(*corev1.Node); ok {
		node.Status.Images = nil
	}
	return object, nil
}

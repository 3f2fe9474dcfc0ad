package clustertest

import (
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// What a test does through this file stands for other people and controllers. It passes no hook and is not logged.

// Object is a typed or an unstructured API object.
type Object interface {
	runtime.Object
	metav1.Object
}

// Fresh clears an object's UID and age, so that [Server.Add] makes it as of now.
func Fresh[T Object](object T) T {
	object.SetUID("")
	object.SetCreationTimestamp(metav1.Time{})
	return object
}

func (s *Server) kindOf(object Object) schema.GroupVersionKind {
	kinds, _, err := cluster.Scheme.ObjectKinds(object)
	s.must(err)
	if err != nil {
		return schema.GroupVersionKind{}
	}
	return kinds[0]
}

func (s *Server) keyOf(object Object) key {
	resource, _ := meta.UnsafeGuessKindToResource(s.kindOf(object))
	return key{resource.GroupResource(), object.GetNamespace(), object.GetName()}
}

func (s *Server) untyped(object Object) *unstructured.Unstructured {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	s.must(err)
	converted := &unstructured.Unstructured{Object: content}
	converted.SetGroupVersionKind(s.kindOf(object))
	return converted
}

// Add creates objects, status and all. Each keeps the UID and the age that it has, or is given them.
func (s *Server) Add(objects ...Object) {
	s.t.Helper()
	for _, object := range objects {
		s.Serve(s.kindOf(object))
		s.mu.Lock()
		created, err := s.create(s.keyOf(object), s.untyped(object))
		s.mu.Unlock()
		s.must(err)
		if err == nil {
			object.SetUID(created.GetUID())
			object.SetCreationTimestamp(created.GetCreationTimestamp())
		}
	}
}

// Remove makes objects vanish, whatever their finalizers. They may be gone already.
func (s *Server) Remove(objects ...Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, object := range objects {
		if k := s.keyOf(object); s.objects[k] != nil {
			s.commit(watch.Deleted, k, s.objects[k])
		}
	}
}

// Delete deletes an object as a client does, so that a finalizer holds it.
func (s *Server) Delete(object Object) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.delete(s.keyOf(object), nil)
	s.must(err)
}

// Names lists the objects of a resource, such as "nodes", by namespace and then by name.
func (s *Server) Names(resource string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for _, k := range s.list(func(k key, _ *unstructured.Unstructured) bool { return k.resource.Resource == resource }) {
		names = append(names, k.name)
	}
	return names
}

// Get returns what the cluster now holds under the kind, namespace and name of like, or nil.
func Get[T Object](s *Server, like T) (found T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if stored := s.objects[s.keyOf(like)]; stored != nil {
		found = copyAs[T](s, stored)
	}
	return found
}

// List returns all the objects of a Go type, by namespace and then by name.
func List[T Object](s *Server) (found []T) {
	resource := s.keyOf(newObject[T]()).resource
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range s.list(func(k key, _ *unstructured.Unstructured) bool { return k.resource == resource }) {
		found = append(found, copyAs[T](s, s.objects[k]))
	}
	return found
}

func newObject[T Object]() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }

// copyAs decodes each version of an object once, as controllers read the same ones again and again. Its caller holds the lock.
func copyAs[T Object](s *Server, stored *unstructured.Unstructured) T {
	decoded, known := s.decoded[stored].(T)
	if !known {
		decoded = newObject[T]()
		s.must(runtime.DefaultUnstructuredConverter.FromUnstructured(stored.DeepCopy().Object, decoded))
		s.decoded[stored] = decoded
	}
	return decoded.DeepCopyObject().(T)
}

// Changed returns a channel that is closed at the next change to any object.
func (s *Server) Changed() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.changed
}

// Edit changes what Get would return, status included. Taking the last finalizer from a deleted object removes it.
func Edit[T Object](s *Server, like T, change func(T)) {
	s.t.Helper()
	if !EditIfThere(s, like, change) {
		s.must(apierrors.NewNotFound(s.keyOf(like).resource, like.GetName()))
	}
}

// EditIfThere is [Edit] for an object that may have gone. It reports whether the object was there.
func EditIfThere[T Object](s *Server, like T, change func(T)) bool {
	s.t.Helper()
	for {
		object := Get(s, like)
		if reflect.ValueOf(object).IsNil() {
			return false
		}
		before := object.DeepCopyObject()
		change(object)
		if reflect.DeepEqual(before, object) {
			return true
		}
		s.mu.Lock()
		_, err := s.update(s.keyOf(like), s.untyped(object))
		s.mu.Unlock()
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			s.must(err)
			return true
		}
	}
}

// DeleteIfThere is [Server.Delete] for an object that may have gone.
func (s *Server) DeleteIfThere(object Object) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.delete(s.keyOf(object), nil)
	s.must(cluster.IgnoreNotFound(err))
}

// Backdate moves every timestamp in every object into the past, so that what a test has just set up looks long settled.
func (s *Server) Backdate(by time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, k := range s.list(func(key, *unstructured.Unstructured) bool { return true }) {
		object := s.objects[k].DeepCopy()
		backdate(object.Object, by)
		s.commit(watch.Modified, k, object)
	}
}

func backdate(value any, by time.Duration) any {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			value[name] = backdate(field, by)
		}
	case []any:
		for i, item := range value {
			value[i] = backdate(item, by)
		}
	case string:
		if at, err := time.Parse(time.RFC3339, value); err == nil {
			return at.Add(-by).Format(time.RFC3339)
		}
	}
	return value
}

package clustertest

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
)

// The methods in this file are the API server's rules. Their callers hold the lock.

type key struct {
	resource        schema.GroupResource
	namespace, name string
}

type event struct {
	Type   watch.EventType            `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
	key    key
}

type filter func(key, *unstructured.Unstructured) bool

func (s *Server) commit(change watch.EventType, k key, object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	object.SetResourceVersion(strconv.Itoa(len(s.events) + 1))
	s.objects[k] = object
	if change == watch.Deleted {
		delete(s.objects, k)
	}
	s.events = append(s.events, event{change, object, k})
	close(s.changed)
	s.changed = make(chan struct{})
	return object
}

func (s *Server) get(k key) (*unstructured.Unstructured, error) {
	if object := s.objects[k]; object != nil {
		return object, nil
	}
	return nil, apierrors.NewNotFound(k.resource, k.name)
}

func (s *Server) list(keep filter) []key {
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(s.objects)), func(k key) bool { return !keep(k, s.objects[k]) })
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name)) })
	return keys
}

// create keeps a UID, an age or a generation that the object has already.
func (s *Server) create(k key, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if s.objects[k] != nil {
		return nil, apierrors.NewAlreadyExists(k.resource, k.name)
	}
	object.SetUID(cmp.Or(object.GetUID(), uuid.NewUUID()))
	if object.GetCreationTimestamp().Time.IsZero() {
		object.SetCreationTimestamp(metav1.Now())
	}
	if k.resource.Group != "" { // Nodes, ConfigMaps and most other core kinds have no generation.
		object.SetGeneration(max(1, object.GetGeneration()))
	}
	s.noteWriter(nil, object)
	return s.commit(watch.Added, k, object), nil
}

// check returns the stored object if it has that UID and resource version, either of which may be empty.
func (s *Server) check(k key, uid, version string) (*unstructured.Unstructured, error) {
	stored, err := s.get(k)
	switch {
	case err != nil:
		return nil, err
	case uid != "" && uid != string(stored.GetUID()):
		return nil, apierrors.NewConflict(k.resource, k.name, errors.New("the UID in the precondition is another object's"))
	case version != "" && version != stored.GetResourceVersion():
		return nil, apierrors.NewConflict(k.resource, k.name, errors.New("the object has been modified"))
	}
	return stored, nil
}

func (s *Server) update(k key, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	stored, err := s.check(k, string(object.GetUID()), object.GetResourceVersion())
	if err != nil {
		return nil, err
	}
	object.SetUID(stored.GetUID())
	object.SetResourceVersion(stored.GetResourceVersion())
	object.SetCreationTimestamp(stored.GetCreationTimestamp())
	object.SetDeletionTimestamp(stored.GetDeletionTimestamp())
	object.SetGeneration(stored.GetGeneration())
	if stored.GetGeneration() > 0 && !reflect.DeepEqual(object.Object["spec"], stored.Object["spec"]) {
		object.SetGeneration(stored.GetGeneration() + 1)
	}
	s.noteWriter(stored, object)
	switch {
	case reflect.DeepEqual(object, stored):
		return stored, nil
	case stored.GetDeletionTimestamp() != nil && len(stored.GetFinalizers()) > 0 && len(object.GetFinalizers()) == 0:
		return s.commit(watch.Deleted, k, object), nil
	}
	return s.commit(watch.Modified, k, object), nil
}

func (s *Server) delete(k key, options *metav1.DeleteOptions) (*unstructured.Unstructured, error) {
	var uid, version string
	if options != nil && options.Preconditions != nil {
		if options.Preconditions.UID != nil {
			uid = string(*options.Preconditions.UID)
		}
		if options.Preconditions.ResourceVersion != nil {
			version = *options.Preconditions.ResourceVersion
		}
	}
	stored, err := s.check(k, uid, version)
	switch {
	case err != nil:
		return nil, err
	case len(stored.GetFinalizers()) == 0:
		return s.commit(watch.Deleted, k, stored), nil
	case stored.GetDeletionTimestamp() != nil:
		return stored, nil
	}
	leaving := stored.DeepCopy()
	leaving.SetDeletionTimestamp(new(metav1.Now()))
	if stored.GetGeneration() > 0 {
		leaving.SetGeneration(stored.GetGeneration() + 1)
	}
	return s.commit(watch.Modified, k, leaving), nil
}

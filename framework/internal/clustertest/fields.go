package clustertest

import (
	"sync"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	machineapply "github.com/openshift/client-go/machine/applyconfigurations"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	kubeapply "k8s.io/client-go/applyconfigurations"
	kubescheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/nodelife/nodelife/framework/internal/cluster"
)

// TrackFields has the server keep managed fields from now on, with the API server's own code.
// Without it an object keeps the managed fields that a test has given it.
func (s *Server) TrackFields() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tracksFields = true
}

// As returns the same server, with [Server.Add] and [Edit] writing under a field manager.
// With no name they write as nobody: what they add has no writer on record.
func (s *Server) As(manager string) *Server { return &Server{core: s.core, manager: manager} }

// noteWriter brings the managed fields of object up to date. Stored is nil for a new object.
// A change to the status counts as a write of its own, to that subresource.
func (s *Server) noteWriter(stored, object *unstructured.Unstructured) {
	if !s.tracksFields || s.manager == "" {
		return
	}
	if stored == nil {
		stored = &unstructured.Unstructured{}
		stored.SetGroupVersionKind(object.GroupVersionKind())
	}
	allButStatus := object.DeepCopy()
	delete(allButStatus.Object, "status")
	if status, ok := stored.Object["status"]; ok {
		allButStatus.Object["status"] = status
	}
	allButStatus.SetManagedFields(s.fieldsAfter(stored, allButStatus, ""))
	object.SetManagedFields(s.fieldsAfter(allButStatus, object, "status"))
}

func (s *Server) fieldsAfter(before, after *unstructured.Unstructured, subresource string) []metav1.ManagedFieldsEntry {
	kind := after.GroupVersionKind()
	fields, err := managedfields.NewDefaultCRDFieldManager(schemaOf(kind), oneVersion{}, unstructuredscheme.NewUnstructuredDefaulter(),
		unstructuredscheme.NewUnstructuredCreator(), kind, kind.GroupVersion(), subresource, nil)
	if err != nil {
		s.must(err)
		return nil
	}
	updated, err := fields.Update(before.DeepCopy(), after.DeepCopy(), s.manager)
	if err != nil {
		s.must(err)
		return nil
	}
	return updated.(metav1.Object).GetManagedFields()
}

var (
	kubeSchema    = sync.OnceValue(func() managedfields.TypeConverter { return kubeapply.NewTypeConverter(cluster.Scheme) })
	machineSchema = sync.OnceValue(func() managedfields.TypeConverter { return machineapply.NewTypeConverter(cluster.Scheme) })
)

// schemaOf says which lists of a kind have a writer for each item. Where no schema is published, a list has one writer.
func schemaOf(kind schema.GroupVersionKind) managedfields.TypeConverter {
	switch {
	case kubescheme.Scheme.Recognizes(kind):
		return kubeSchema()
	case kind.GroupVersion() == machinev1.GroupVersion:
		return machineSchema()
	}
	return managedfields.NewDeducedTypeConverter()
}

// oneVersion converts nothing, as the server has each object in one version.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(object runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return object, nil
}

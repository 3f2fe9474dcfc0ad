package spec

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/premise"
	"github.com/nodelife/nodelife/internal/site"
)

// createTyped is create for an object with a Go type.
func (e *Env) createTyped(ctx context.Context, object runtime.Object, decides ...stage.Stage) (release func(), err error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, fmt.Errorf("encoding a %T: %w", object, err)
	}
	delete(fields, "status")
	return e.create(ctx, &unstructured.Unstructured{Object: fields}, decides...)
}

// create makes an object that goes when the scenario ends, before anything that was made earlier.
// Until release is called, a failure at a stage that the object decides counts only if the object is as it was made.
func (e *Env) create(ctx context.Context, object *unstructured.Unstructured, decides ...stage.Stage) (release func(), err error) {
	if err := e.site.Create(ctx, e.scenario.ID, object); err != nil {
		return nil, err
	}
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	client, kind, name := e.site.Cluster.Dynamic.Resource(resource).Namespace(object.GetNamespace()), object.GetKind(), object.GetName()
	// The stored form has the server's defaults.
	made, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading %s %s back: %w", kind, name, err)
	}
	return e.rely(func(ctx context.Context, f failed) (*premise.Act, error) {
		if !f.at(decides...) {
			return nil, nil
		}
		now, err := client.Get(ctx, name, metav1.GetOptions{})
		switch {
		case cluster.IgnoreNotFound(err) != nil:
			return nil, fmt.Errorf("reading %s %s: %w", kind, name, err)
		case err != nil || now.GetUID() != made.GetUID() || now.GetDeletionTimestamp() != nil:
			return premise.Actf("somebody else deleted the scenario's "+kind, "%s %s", kind, name), nil
		case !equality.Semantic.DeepEqual(intent(made), intent(now)):
			return premise.Actf("somebody else changed or paused the scenario's "+kind, "%s %s is not as it was made", kind, name), nil
		}
		return nil, nil
	}), nil
}

// intent is what an object's creator decides: its spec, and whether it is paused.
func intent(object *unstructured.Unstructured) map[string]any {
	spec, _, _ := unstructured.NestedMap(object.Object, "spec")
	// In a pool, the controller keeps the rendered config there, and writes the default of paused back.
	delete(spec, "configuration")
	if spec["paused"] == false {
		delete(spec, "paused")
	}
	_, paused := object.GetAnnotations()[site.PausedAnnotation]
	return map[string]any{"spec": spec, "paused": paused}
}

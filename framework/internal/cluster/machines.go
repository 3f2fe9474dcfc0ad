package cluster

import (
	"context"
	"reflect"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/state"
)

// MachineNamespaces returns the namespace of each API for Machines that the cluster serves, the Machine API's first.
func (c *Connection) MachineNamespaces() (namespaces []string) {
	for _, namespace := range []string{state.MachineNamespace, state.ClusterAPINamespace} {
		if c.Serves(c.MachineAPIOf(namespace).Group) {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

// MachineAPIOf returns the API that keeps its Machines in a namespace.
func (c *Connection) MachineAPIOf(namespace string) schema.GroupVersion {
	if namespace == state.ClusterAPINamespace {
		return c.Preferred(clusterapi.Group)
	}
	return machinev1.GroupVersion
}

// Machinery is a client for one kind that both APIs have. It gives the Machine API's Go type for either: see [clusterapi.View].
type Machinery[T state.Object] struct {
	// Untyped has the objects as they are stored.
	Untyped dynamic.ResourceInterface
}

func machinery[T state.Object](c *Connection, namespace, plural string) Machinery[T] {
	return Machinery[T]{c.Dynamic.Resource(c.MachineAPIOf(namespace).WithResource(plural)).Namespace(namespace)}
}

// Machines is the client for one API's namespace.
func (c *Connection) Machines(namespace string) Machinery[*machinev1.Machine] {
	return machinery[*machinev1.Machine](c, namespace, "machines")
}

// MachineSets is the client for one API's namespace.
func (c *Connection) MachineSets(namespace string) Machinery[*machinev1.MachineSet] {
	return machinery[*machinev1.MachineSet](c, namespace, "machinesets")
}

// HealthChecks is the client for one API's namespace.
func (c *Connection) HealthChecks(namespace string) Machinery[*machinev1.MachineHealthCheck] {
	return machinery[*machinev1.MachineHealthCheck](c, namespace, "machinehealthchecks")
}

// Decode returns a stored object as the Go type, or passes an error on with a nil object.
func (Machinery[T]) Decode(stored *unstructured.Unstructured, err error) (object T, _ error) {
	if err != nil {
		return object, err
	}
	object = reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
	return object, Fill(object, stored)
}

// Get implements [Editor].
func (m Machinery[T]) Get(ctx context.Context, name string, options metav1.GetOptions) (T, error) {
	return m.Decode(m.Untyped.Get(ctx, name, options))
}

// Patch implements [Editor].
func (m Machinery[T]) Patch(
	ctx context.Context, name string, kind types.PatchType, data []byte, options metav1.PatchOptions, subresources ...string,
) (T, error) {
	return m.Decode(m.Untyped.Patch(ctx, name, kind, data, options, subresources...))
}

// Delete is for [DeleteExactly].
func (m Machinery[T]) Delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return m.Untyped.Delete(ctx, name, options)
}

// ByName returns the objects that the options select. A cluster that does not serve the kind has none.
func (m Machinery[T]) ByName(ctx context.Context, options metav1.ListOptions) (map[string]T, error) {
	objects := map[string]T{}
	list, err := m.Untyped.List(ctx, options)
	if err != nil {
		return objects, IgnoreNotFound(err)
	}
	for _, item := range list.Items {
		if objects[item.GetName()], err = m.Decode(&item, nil); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

package change

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/state"
)

// Create makes an object that carries the run's mark, and fills it with what the API stored.
func (c *Client) Create(ctx context.Context, scenario string, object state.Object) error {
	resource, err := c.Cluster.ResourceOf(ctx, object)
	if err != nil {
		return err
	}
	if object.GetName() == "" {
		return fmt.Errorf("a %s needs a name, and not only a generateName: the ledger is written before the object exists", resource.Kind)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
	if clusterapi.IsView(object) {
		fields, err = clusterapi.New(object, c.Cluster.Infrastructure.Status.InfrastructureName)
	}
	if err != nil {
		return fmt.Errorf("encoding %s %s: %w", resource.Kind, object.GetName(), err)
	}
	delete(fields, "status")
	wanted := &unstructured.Unstructured{Object: fields}
	wanted.SetGroupVersionKind(resource.GroupVersion().WithKind(resource.Kind))
	wanted.SetLabels(labels.Merge(wanted.GetLabels(), labels.Set{state.MarkLabel: c.Ledger.Mark()}))

	address := addressOf(resource, object)
	entry, err := c.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, Object: &address})
	if err != nil {
		return err
	}
	client := c.clientFor(address)
	stored, err := client.Create(ctx, wanted, metav1.CreateOptions{})
	if err != nil {
		// A retried request may find the object that its first try created. Any other object of that name is somebody else's.
		var getErr error
		stored, getErr = client.Get(ctx, address.Name, metav1.GetOptions{})
		if getErr != nil || !ours(stored, entry) {
			return fmt.Errorf("creating %s: %w", entry, err)
		}
	}
	return cluster.Fill(object, stored)
}

// Delete deletes the object with this UID. Nothing restores it, so it must be part of something that is in the ledger already.
func (c *Client) Delete(ctx context.Context, scenario string, resource cluster.Resource, object state.Object) error {
	return c.Act(ctx, scenario, fmt.Sprintf("deleted %s %s", resource.Kind, object.GetName()), func() error {
		return deleteExactly(ctx, c.clientFor(addressOf(resource, object)), object)
	})
}

func (c *Client) undoObject(ctx context.Context, entry ledger.Entry) error {
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	if isPoolOrConfig(entry) {
		if err := c.refusePoolInUse(ctx, entry.Run); err != nil {
			return err
		}
	}
	found, theirs, err := c.deleteUnlessAdopted(ctx, entry, *entry.Object)
	if err != nil || found == nil || theirs {
		return err
	}
	isGone := func(now *unstructured.Unstructured) bool { return now == nil || now.GetUID() != found.GetUID() }
	return cluster.Until(ctx, c.clientFor(*entry.Object), found.GetName(), isGone)
}

func deleteExactly(ctx context.Context, client dynamic.ResourceInterface, object metav1.Object) error {
	return cluster.DeleteExactly(ctx, object, func(ctx context.Context, name string, options metav1.DeleteOptions) error {
		// The default for a Job or a ReplicationController would leave its pods behind.
		options.PropagationPolicy = new(metav1.DeletePropagationBackground)
		return client.Delete(ctx, name, options)
	})
}

func addressOf(resource cluster.Resource, object metav1.Object) ledger.Object {
	return ledger.Object{
		Group: resource.Group, Version: resource.Version, Resource: resource.Resource,
		Namespace: object.GetNamespace(), Name: object.GetName(),
	}
}

func (c *Client) clientFor(o ledger.Object) dynamic.ResourceInterface {
	resource := schema.GroupVersionResource{Group: o.Group, Version: o.Version, Resource: o.Resource}
	return c.Cluster.Dynamic.Resource(resource).Namespace(o.Namespace)
}

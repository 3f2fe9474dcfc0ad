package change

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// operators are prefixes of field managers that write the spec of the run's objects in their normal work. That is no adoption.
var operators = []string{"cluster-baremetal-operator", "cluster-autoscaler"}

// adopter returns a field manager other than the suite and the product that manages an object's content, or "" if there is none.
func adopter(object metav1.Object) state.Writer {
	for _, entry := range object.GetManagedFields() {
		writer := state.Writer(entry.Manager)
		isOperator := slices.ContainsFunc(operators, func(prefix string) bool { return strings.HasPrefix(entry.Manager, prefix) })
		// Cluster API's controllers, which OpenShift calls "manager", add to a set's selector.
		isOperator = isOperator || (entry.Manager == "manager" && state.ByClusterAPI(object))
		if writer.IsStranger() && !isOperator && entry.FieldsV1 != nil && claimsContent(entry.FieldsV1.GetRawBytes()) {
			return writer
		}
	}
	return ""
}

// claimsContent reports whether a manager's fields amount to taking an object over.
// Labels, pausing and scaling do not: backup tools label everything, and people pause or scale what is in their way.
func claimsContent(managed []byte) bool {
	var fields map[string]map[string]map[string]any
	if json.Unmarshal(managed, &fields) != nil {
		return true // What cannot be read is not deleted.
	}
	// An apply that changes no value leaves only this trace.
	_, applied := fields["f:metadata"]["f:annotations"]["f:"+corev1.LastAppliedConfigAnnotation]
	for _, passing := range []string{".", "f:paused", "f:replicas"} {
		delete(fields["f:spec"], passing)
	}
	if len(fields["f:spec"]) == 0 {
		delete(fields, "f:spec")
	}
	delete(fields, "f:metadata")
	delete(fields, "f:status")
	return applied || len(fields) > 0
}

// whyAdopted says how somebody else has come to rely on an object that a run made, or returns "".
func (c *Client) whyAdopted(ctx context.Context, object *unstructured.Unstructured, run string) (string, error) {
	if strings.HasPrefix(object.GetNamespace(), ledger.NameOf(run)) {
		return "", nil // It goes with the run's namespace in any case.
	}
	if writer := adopter(object); writer != "" {
		return fmt.Sprintf("somebody else now manages it, with %s", writer), nil
	}
	// Deleting a BareMetalHost erases the worker that it has become.
	consumer, _, _ := unstructured.NestedString(object.Object, "spec", "consumerRef", "name")
	if consumer != "" && !c.isRunsName(consumer) {
		return "it now serves " + consumer, nil
	}
	for _, reference := range object.GetOwnerReferences() {
		owner, err := c.ownerOf(ctx, object, reference)
		if err != nil {
			return "", err
		}
		if owner != nil && owner.GetLabels()[state.MarkLabel] != run {
			return fmt.Sprintf("it now belongs to %s %s", reference.Kind, reference.Name), nil
		}
	}
	return "", nil
}

// ownerOf returns nil for an owner that has gone.
func (c *Client) ownerOf(ctx context.Context, object metav1.Object, reference metav1.OwnerReference) (*unstructured.Unstructured, error) {
	// An owner that the run named itself is no sign of adoption.
	namedBy := state.WriterOf(object, "f:metadata", "f:ownerReferences", fmt.Sprintf(`k:{"uid":%q}`, reference.UID))
	if namedBy == state.Suite || isClusterAPIsCluster(reference) {
		return nil, nil
	}
	owner := &unstructured.Unstructured{Object: map[string]any{"apiVersion": reference.APIVersion, "kind": reference.Kind}}
	owner.SetName(reference.Name)
	resource, err := c.Cluster.ResourceOf(ctx, owner)
	if err == nil {
		if resource.Namespaced {
			owner.SetNamespace(object.GetNamespace())
		}
		err = c.Cluster.Get(ctx, resource, owner)
	}
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || (err == nil && owner.GetUID() != reference.UID) {
		return nil, nil
	}
	return owner, err
}

// deleteUnlessAdopted deletes what an entry made, and returns it. An object that somebody has adopted loses the run's mark instead.
// The object is nil if there was none, and theirs is true if there is one that must stay.
func (c *Client) deleteUnlessAdopted(ctx context.Context, entry ledger.Entry, address ledger.Object) (
	found *unstructured.Unstructured, theirs bool, _ error,
) {
	client := c.clientFor(address)
	err := cluster.RetryOnConflict(func() (err error) {
		if found, err = client.Get(ctx, address.Name, metav1.GetOptions{}); err != nil {
			found = nil
			return cluster.IgnoreNotFound(err)
		}
		theirs = !ours(found, entry)
		if theirs || found.GetDeletionTimestamp() != nil {
			return nil
		}
		why, err := c.whyAdopted(ctx, found, entry.Run)
		if err != nil {
			return err
		}
		theirs = why != ""
		if theirs {
			return c.handOver(ctx, client, found, fmt.Sprintf("%s: %s", entry, why))
		}
		// The resourceVersion is a precondition too, so that nobody can adopt the object between the read and the deletion.
		// The default propagation for a Job or a ReplicationController would leave its pods behind.
		return cluster.IgnoreNotFound(client.Delete(ctx, address.Name, metav1.DeleteOptions{
			Preconditions:     &metav1.Preconditions{UID: new(found.GetUID()), ResourceVersion: new(found.GetResourceVersion())},
			PropagationPolicy: new(metav1.DeletePropagationBackground),
		}))
	})
	return found, theirs, err
}

func (c *Client) handOver(ctx context.Context, client dynamic.ResourceInterface, object metav1.Object, what string) error {
	err := cluster.Edit(ctx, cluster.Untyped{ResourceInterface: client}, object.GetName(), func(now *unstructured.Unstructured) {
		unstructured.RemoveNestedField(now.Object, "metadata", "labels", state.MarkLabel)
	})
	if err == nil && c.LeftAlone != nil {
		c.LeftAlone(what)
	}
	return cluster.IgnoreNotFound(err)
}

// refusePoolInUse keeps a run's pools and configs while a node that the run will not remove is in one of the pools.
// Without its pool or its config, that node would be drained and rebooted.
func (c *Client) refusePoolInUse(ctx context.Context, run string) error {
	removesWorkers := slices.ContainsFunc(c.Ledger.Entries(), func(entry ledger.Entry) bool {
		return entry.Run == run && (entry.MachineSet != nil || entry.Host != nil)
	})
	members := c.Timeline.Nodes(func(node *corev1.Node) bool {
		isMember := slices.ContainsFunc(facts.Roles(node.Labels), func(role string) bool {
			return strings.HasPrefix(role, ledger.NameOf(run))
		})
		return isMember && (!removesWorkers || node.Labels[state.MarkLabel] != run)
	})
	for _, member := range members {
		// The timeline may not have heard that the run's own worker has gone.
		_, err := c.Cluster.Kube.CoreV1().Nodes().Get(ctx, member.Name, metav1.GetOptions{})
		if err == nil {
			return fmt.Errorf("it stays while node %s is in the run's pool", member.Name)
		}
		if !apierrors.IsNotFound(err) {
			return fmt.Errorf("reading Node %s: %w", member.Name, err)
		}
	}
	return nil
}

// tenancies are the kinds in which people keep work or data.
var tenancies = []ledger.Object{
	{Version: "v1", Resource: "pods"},
	{Version: "v1", Resource: "persistentvolumeclaims"},
	{Group: "apps", Version: "v1", Resource: "deployments"},
	{Group: "apps", Version: "v1", Resource: "statefulsets"},
	{Group: "batch", Version: "v1", Resource: "jobs"},
	{Group: "batch", Version: "v1", Resource: "cronjobs"},
}

// refuseNamespaceInUse keeps a run's namespace while it holds somebody else's work or data.
// The namespace allows privileged pods, so it is not handed over: its entry stays open.
func (c *Client) refuseNamespaceInUse(ctx context.Context, namespace string) error {
	var theirs []string
	for _, kind := range tenancies {
		kind.Namespace = namespace
		list, err := c.clientFor(kind).List(ctx, metav1.ListOptions{})
		// The suite asks for no right to list most of these kinds.
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			continue
		}
		if err != nil {
			return fmt.Errorf("listing its %s: %w", kind.Resource, err)
		}
		for _, object := range list.Items {
			isOurs := slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
				return state.Writer(entry.Manager) == state.Suite
			})
			if !isOurs && adopter(&object) != "" && object.GetDeletionTimestamp() == nil {
				theirs = append(theirs, kind.Resource+"/"+object.GetName())
			}
		}
	}
	if len(theirs) > 0 {
		return errors.New("it stays while it holds somebody else's " + strings.Join(theirs, ", "))
	}
	return nil
}

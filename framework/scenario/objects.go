package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/nodelife/nodelife/framework/internal/change"
	"github.com/nodelife/nodelife/framework/internal/change/pods"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/clusterapi"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// UniqueName returns a name for a new object that shows which run made it.
func (e *Env) UniqueName() string { return e.client.Ledger.NewName() }

// Namespace returns the name of the run's namespace, which allows privileged pods and goes when the run ends.
func (e *Env) Namespace(ctx context.Context) string { return e.pods(ctx).Namespace }

func (e *Env) pods(ctx context.Context) *pods.Space {
	space, err := e.client.Pods(ctx)
	e.Must("prepare a namespace for pods", err)
	return space
}

// Create makes an object, and fills it with what the API stored. The suite deletes the object when the scenario ends.
// Nodes, Machines and MachineSets come from [Env.AddWorker] and its like instead.
// A MachineHealthCheck is made in the API that has the scenario's Machines which it selects.
func (e *Env) Create(ctx context.Context, object state.Object) {
	ginkgo.GinkgoHelper()
	if healthCheck, is := object.(*machinev1.MachineHealthCheck); is {
		e.placeBesideMachines(ctx, healthCheck)
	}
	resource, err := e.client.Cluster.ResourceOf(ctx, object)
	e.Must("create an object", err)
	doing := "create a " + resource.Kind
	if kind := kindOf(resource); kind == nodeKind || kind == machineKind || kind == machineSetKind {
		e.Must(doing, errors.New("workers are declared in the scenario's Workers, and made by AddWorker, TakeWorker or CloneMachineSet"))
	}
	e.spareOthers(ctx)
	e.Must(doing, e.client.Create(ctx, e.scenario.ID, object))
}

func (e *Env) placeBesideMachines(ctx context.Context, healthCheck *machinev1.MachineHealthCheck) {
	for _, own := range e.sets {
		if set := own.Object(ctx); state.Selects(&healthCheck.Spec.Selector, set.Spec.Template.Labels) {
			healthCheck.Namespace = set.Namespace
		}
	}
}

// Patch reads an object afresh, calls edit to change it, and sends the difference. It calls edit again if another writer came in between.
//
// An object that was there before the run is changed back when the scenario ends, and only a disruptive scenario may change one.
// Its old values go into the ledger, so a Secret, or a value that looks like one, is refused.
// A Node or a Machine must be one of the scenario's own workers'.
func (e *Env) Patch(ctx context.Context, object state.Object, edit func()) {
	ginkgo.GinkgoHelper()
	e.Must("change "+object.GetName(), e.patch(ctx, object, edit, ""))
}

// PatchStatus is [Env.Patch] for the status of an object that the run made.
func (e *Env) PatchStatus(ctx context.Context, object state.Object, edit func()) {
	ginkgo.GinkgoHelper()
	e.Must("change the status of "+object.GetName(), e.patch(ctx, object, edit, "status"))
}

// TryPatch is [Env.Patch] for a change that the API may rightly refuse as invalid or forbidden. It returns the refusal, or "".
func (e *Env) TryPatch(ctx context.Context, object state.Object, edit func()) (refusal string) {
	ginkgo.GinkgoHelper()
	err := e.patch(ctx, object, edit, "")
	if refused, ok := errors.AsType[*change.Refusal](err); ok {
		return refused.Error()
	}
	e.Must("change "+object.GetName(), err)
	return ""
}

func (e *Env) patch(ctx context.Context, object state.Object, edit func(), subresource string) error {
	e.spareOthers(ctx)
	resource, err := e.prepare(ctx, object)
	if err != nil {
		return err
	}
	kind := kindOf(resource)
	request := change.Edit{Resource: resource, Object: object, Change: edit, Subresource: subresource}
	switch {
	case e.isOwn(kind, object):
		err = e.client.PatchOwn(ctx, e.scenario.ID, request)
	case !e.scenario.Disruptive():
		return fmt.Errorf("a harmless scenario may not change a %s that it did not create", resource.Kind)
	case kind == machineKind, kind == nodeKind && !e.attempt.Borrows(object.GetName()):
		return fmt.Errorf("the scenario was not given this %s", resource.Kind)
	default:
		err = e.client.PatchAndRestore(ctx, e.scenario.ID, request)
	}
	if err == nil && (kind == nodeKind || kind == machineKind) {
		e.awaitWatched(ctx, kind, object)
	}
	return err
}

// awaitWatched returns once the run's watches have a change, so that the next wait does not judge what came before it.
func (e *Env) awaitWatched(ctx context.Context, kind schema.GroupKind, changed state.Object) {
	e.until(ctx, e.client.Timeouts[stage.MachineLink], "see the change to "+changed.GetName(), func(c *state.Cluster) bool {
		var watched string
		machine := c.Machines[changed.GetName()]
		if node := c.Nodes[changed.GetName()]; kind == nodeKind && node != nil {
			watched = node.ResourceVersion
		} else if kind == machineKind && machine != nil && machine.Namespace == changed.GetNamespace() {
			watched = machine.ResourceVersion
		}
		order, err := resourceversion.CompareResourceVersion(watched, changed.GetResourceVersion())
		return err != nil || order >= 0 // There is no version once the object has gone, or for a mirror.
	})
}

// Delete deletes an object that the run made, one of the scenario's Machines, or a pod on one of its workers.
// It does not wait for the object to go. For a Node there is [Worker.DeleteNode].
func (e *Env) Delete(ctx context.Context, object state.Object) {
	ginkgo.GinkgoHelper()
	doing := "delete " + object.GetName()
	resource, err := e.prepare(ctx, object)
	if apierrors.IsNotFound(err) {
		return
	}
	e.Must(doing, err)
	switch kind := kindOf(resource); {
	case kind == nodeKind, kind == machineSetKind:
		e.Must(doing, errors.New("use Worker.DeleteNode for a Node, and MachineSet.ScaleDown for a MachineSet"))
	case !e.isOwn(kind, object) && !e.isOnWorker(object):
		e.Must(doing, fmt.Errorf("the scenario neither made this %s nor was given it, and nothing could bring it back", resource.Kind))
	case kind == machineKind:
		e.attempt.MayGo(object.GetName())
	}
	e.spareOthers(ctx)
	e.Must(doing, e.client.Delete(ctx, e.scenario.ID, resource, object))
}

// prepare reads an object afresh before the scenario changes or deletes it.
func (e *Env) prepare(ctx context.Context, object state.Object) (cluster.Resource, error) {
	resource, err := e.client.Cluster.ResourceOf(ctx, object)
	if err != nil {
		return resource, err
	}
	uid := object.GetUID()
	if err := e.client.Cluster.Get(ctx, resource, object); err != nil {
		return resource, err
	}
	if uid != "" && uid != object.GetUID() {
		notFound := apierrors.NewNotFound(resource.GroupResource(), object.GetName())
		return resource, fmt.Errorf("another object has taken its name: %w", notFound)
	}
	if release := e.unchanged[object.GetUID()]; release != nil {
		release()
	}
	// Any change to a MachineSet or a Machine may end in the Machine's deletion, so its host is written down first.
	if set := e.setOf(kindOf(resource), object); set != nil {
		_, err = e.client.NoteHosts(ctx, set.clone.Entry)
	}
	return resource, err
}

var (
	nodeKind       = schema.GroupKind{Kind: "Node"}
	machineKind    = schema.GroupKind{Group: machinev1.GroupName, Kind: "Machine"}
	machineSetKind = schema.GroupKind{Group: machinev1.GroupName, Kind: "MachineSet"}
)

// kindOf gives Cluster API's kinds the Machine API's group, so that one rule guards both.
func kindOf(resource cluster.Resource) schema.GroupKind {
	if resource.Group == clusterapi.Group {
		resource.Group = machinev1.GroupName
	}
	return schema.GroupKind{Group: resource.Group, Kind: resource.Kind}
}

// isOwn reports whether an object is the scenario's to change, and will be removed whatever is done to it.
func (e *Env) isOwn(kind schema.GroupKind, object state.Object) bool {
	switch kind {
	case nodeKind:
		return !e.attempt.Borrows(object.GetName()) && e.hasWorker(object.GetName())
	case machineKind, machineSetKind:
		return e.setOf(kind, object) != nil
	}
	return object.GetLabels()[state.MarkLabel] == e.client.Ledger.Mark() || strings.HasPrefix(object.GetNamespace(), e.client.Ledger.Name())
}

func (e *Env) isOnWorker(object state.Object) bool {
	pod, isPod := object.(*corev1.Pod)
	if !isPod || !e.hasWorker(pod.Spec.NodeName) {
		return false
	}
	return metav1.GetControllerOf(pod) != nil // Nothing would replace a pod without a controller.
}

func (e *Env) hasWorker(node string) bool {
	return slices.ContainsFunc(e.workers, func(w *Worker) bool { return w.Name() == node })
}

// setOf returns the scenario's MachineSet that an object is, or is a Machine of.
func (e *Env) setOf(kind schema.GroupKind, object state.Object) *MachineSet {
	for _, set := range e.sets {
		isSet := kind == machineSetKind && object.GetName() == set.Name()
		if isSet || (kind == machineKind && object.GetLabels()[state.MachineSetLabel] == set.Name()) {
			return set
		}
	}
	return nil
}

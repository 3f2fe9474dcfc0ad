package clusterapi

import (
	"context"
	"errors"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/util/conditions"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

const (
	// syncFinalizer keeps each side of a mirror until the authoritative side has done its work.
	syncFinalizer = "sync.machine.openshift.io/finalizer"

	synchronized machinev1.ConditionType = "Synchronized"
)

// mirrors keeps a copy of each MachineSet and Machine of the Machine API in Cluster API, or the other way round.
// Both have one name. A set that is made in Cluster API alone gets no mirror.
type mirrors struct {
	client   client.Client
	cluster  string
	provider Provider
	faults   provider.Faults
}

func startMirrors(ctx context.Context, cluster *component.Cluster, infra Provider) error {
	m := mirrors{kube.WritingAs(cluster.Client, kube.MachineAPIMigration), cluster.InfraID, infra, cluster.Faults}
	loop := func(name string, sync func(context.Context, string) error, kinds ...client.Object) error {
		return kube.Loop{
			Name: name, Watch: kinds, PerObject: true, MinBackoff: 100 * time.Millisecond, MaxBackoff: 2 * time.Second, Sync: sync,
		}.Start(ctx, cluster.Cache)
	}
	return errors.Join(
		loop("machineset-sync", m.syncSet, &machinev1.MachineSet{}, &clusterv1.MachineSet{}),
		loop("machine-sync", m.syncMachine, &machinev1.Machine{}, &clusterv1.Machine{}, infra.object("Machine", "", nil)))
}

// get reads an object into one that has its name and namespace, and reports whether it exists.
func (m mirrors) get(ctx context.Context, object client.Object) (bool, error) {
	err := m.client.Get(ctx, client.ObjectKeyFromObject(object), object)
	return err == nil, client.IgnoreNotFound(err)
}

// edit sends what change does to an object, unless somebody has written the object since it was read.
func (m mirrors) edit(ctx context.Context, object client.Object, change func()) error {
	if patch := difference(object, change); patch != nil {
		return client.IgnoreNotFound(m.client.Patch(ctx, object, patch))
	}
	return nil
}

func (m mirrors) editStatus(ctx context.Context, object client.Object, change func()) error {
	if patch := difference(object, change); patch != nil {
		return client.IgnoreNotFound(m.client.Status().Patch(ctx, object, patch))
	}
	return nil
}

func difference(object client.Object, change func()) client.Patch {
	before := object.DeepCopyObject().(client.Object)
	if change(); equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})
}

// release lets a mirror go, whose own controller is paused and would never take its finalizer off.
func (m mirrors) release(ctx context.Context, mirror client.Object) error {
	return m.edit(ctx, mirror, func() { mirror.SetFinalizers(nil) })
}

func (m mirrors) delete(ctx context.Context, object client.Object) error {
	if object.GetDeletionTimestamp() != nil {
		return nil
	}
	return client.IgnoreNotFound(m.client.Delete(ctx, object))
}

// setSynchronized says on the Machine API's side whether the mirror is current. The error is why it is not, or nil.
func setSynchronized(object any, problem error) {
	condition := &machinev1.Condition{Type: synchronized, Status: corev1.ConditionTrue, Reason: "ResourceSynchronized"}
	if problem != nil {
		condition.Status, condition.Severity = corev1.ConditionFalse, machinev1.ConditionSeverityError
		condition.Reason, condition.Message = "FailedToConvert", problem.Error()
	}
	conditions.Set(object, condition)
}

func setPaused(object metav1.Object, paused bool) {
	annotations := object.GetAnnotations()
	delete(annotations, clusterv1.PausedAnnotation)
	if paused {
		annotations = labels.Merge(annotations, labels.Set{clusterv1.PausedAnnotation: ""})
	}
	object.SetAnnotations(annotations)
}

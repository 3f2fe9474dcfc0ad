// Package autoscaler stands in for the cluster-autoscaler-operator, for the autoscaler that it runs, and for
// the providers' controllers that tell the autoscaler the size of a MachineSet's workers.
package autoscaler

import (
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"maps"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
)

//go:embed crds.yaml
var crds string

const (
	ownerAnnotation = "autoscaling.openshift.io/machineautoscaler"
	minAnnotation   = "machine.openshift.io/cluster-api-autoscaler-node-group-min-size"
	maxAnnotation   = "machine.openshift.io/cluster-api-autoscaler-node-group-max-size"
	cpuAnnotation   = "machine.openshift.io/vCPU"
	finalizer       = "machinetarget.autoscaling.openshift.io"
	// scanInterval is ten seconds in the original.
	scanInterval = 2 * time.Second
)

type standIn struct {
	*component.Cluster
	// scaler writes under the autoscaler's own name.
	scaler client.Client
	// unneededSince holds when each Node was first seen to be empty.
	unneededSince map[string]time.Time
	lastScaleUp   time.Time
}

// New returns the stand-in.
func New() component.Component { return &standIn{unneededSince: map[string]time.Time{}} }

func (*standIn) Name() component.Name { return component.Autoscaler }

func (*standIn) Ready(context.Context, *component.Cluster) error { return nil }

func (s *standIn) Start(ctx context.Context, cluster *component.Cluster) (err error) {
	s.Cluster = cluster
	if s.scaler, err = kube.NewClient(kube.As(cluster.Admin, "cluster-autoscaler")); err != nil {
		return err
	}
	if err := openshift.ApplyTemplate(ctx, s.Client, crds, nil); err != nil {
		return err
	}
	if err := kube.Await(ctx, func(ctx context.Context) error {
		_, err := s.Cache.GetInformer(ctx, machineAutoscaler())
		return err
	}); err != nil {
		return fmt.Errorf("watching MachineAutoscalers: %w", err)
	}
	for _, loop := range []kube.Loop{
		{Name: "machine-autoscaler", Watch: []client.Object{machineAutoscaler()}, Sync: s.syncTarget},
		{Name: "capacity", Watch: []client.Object{&machinev1.MachineSet{}}, Sync: s.syncCapacity},
	} {
		loop.PerObject, loop.MinBackoff, loop.MaxBackoff = true, 100*time.Millisecond, 10*time.Second
		if err := loop.Start(ctx, s.Cache); err != nil {
			return err
		}
	}
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := s.scan(ctx); err != nil {
			slog.Warn("the autoscaler's scan failed", "error", err)
		}
	}, scanInterval)
	return nil
}

func ofKind(version, kind string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "autoscaling.openshift.io/" + version, "kind": kind}}
}

func machineAutoscaler() *unstructured.Unstructured { return ofKind("v1beta1", "MachineAutoscaler") }

func inMachineNamespace(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: install.MachineNamespace, Name: name}
}

// syncTarget writes a MachineAutoscaler's limits on its MachineSet, and takes them off again before the MachineAutoscaler goes.
func (s *standIn) syncTarget(ctx context.Context, name string) error {
	operator := kube.WritingAs(s.Client, kube.AutoscalerOperator)
	limits, set := machineAutoscaler(), &machinev1.MachineSet{}
	if err := s.Client.Get(ctx, inMachineNamespace(name), limits); err != nil {
		return client.IgnoreNotFound(err)
	}
	leaving := limits.GetDeletionTimestamp() != nil
	if !leaving && controllerutil.AddFinalizer(limits, finalizer) {
		return operator.Update(ctx, limits)
	}
	target, _, _ := unstructured.NestedString(limits.Object, "spec", "scaleTargetRef", "name")
	least, _, _ := unstructured.NestedInt64(limits.Object, "spec", "minReplicas")
	most, _, _ := unstructured.NestedInt64(limits.Object, "spec", "maxReplicas")
	err := s.Client.Get(ctx, inMachineNamespace(target), set)
	if err == nil {
		before := set.DeepCopy()
		for key, value := range map[string]any{ownerAnnotation: inMachineNamespace(name), minAnnotation: least, maxAnnotation: most} {
			metav1.SetMetaDataAnnotation(&set.ObjectMeta, key, fmt.Sprint(value))
			if leaving {
				delete(set.Annotations, key)
			}
		}
		err = operator.Patch(ctx, set, client.MergeFrom(before))
	}
	if !leaving || client.IgnoreNotFound(err) != nil {
		return err
	}
	controllerutil.RemoveFinalizer(limits, finalizer)
	return client.IgnoreNotFound(operator.Update(ctx, limits))
}

// syncCapacity is the providers' MachineSet controller. Every instance type of the lab has one size, and bare metal has no such controller.
func (s *standIn) syncCapacity(ctx context.Context, name string) error {
	set, infra := &machinev1.MachineSet{}, &configv1.Infrastructure{}
	if err := s.Cache.Get(ctx, inMachineNamespace(name), set); err != nil {
		return client.IgnoreNotFound(err)
	}
	if set.Annotations[cpuAnnotation] != "" || s.Faults.Active(fault.MachineSetLacksCapacity) {
		return nil
	}
	if err := s.Client.Get(ctx, client.ObjectKey{Name: "cluster"}, infra); err != nil {
		return err
	}
	if infra.Status.PlatformStatus.Type == configv1.BareMetalPlatformType {
		return nil
	}
	before := set.DeepCopy()
	set.Annotations = machineapi.Capacity(4, 16384)
	maps.Copy(set.Annotations, before.Annotations)
	return client.IgnoreNotFound(kube.WritingAs(s.Client, kube.MachineController).Patch(ctx, set, client.MergeFrom(before)))
}

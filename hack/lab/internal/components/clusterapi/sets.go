package clusterapi

import (
	"context"
	"errors"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
)

func (m mirrors) getSets(ctx context.Context, name string) (old *machinev1.MachineSet, twin *clusterv1.MachineSet, err error) {
	old = &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: install.MachineNamespace, Name: name}}
	twin = &clusterv1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	hasOld, oldErr := m.get(ctx, old)
	hasTwin, twinErr := m.get(ctx, twin)
	if !hasOld {
		old = nil
	}
	if !hasTwin {
		twin = nil
	}
	return old, twin, errors.Join(oldErr, twinErr)
}

// syncSet converts a set's template once, and then keeps the replicas alike. It moves no set from one API to the other.
func (m mirrors) syncSet(ctx context.Context, name string) error {
	old, twin, err := m.getSets(ctx, name)
	if err != nil || old == nil || old.Status.AuthoritativeAPI == "" {
		return err
	}
	byClusterAPI := old.Status.AuthoritativeAPI == machinev1.MachineAuthorityClusterAPI
	switch {
	case old.DeletionTimestamp != nil:
		if twin != nil && !byClusterAPI {
			template := m.provider.object("MachineTemplate", twin.Spec.Template.Spec.InfrastructureRef.Name, nil)
			return errors.Join(m.delete(ctx, template), m.release(ctx, twin), m.delete(ctx, twin))
		}
		return m.edit(ctx, old, func() { controllerutil.RemoveFinalizer(old, syncFinalizer) })
	case twin == nil:
		return m.createTwinSet(ctx, old, !byClusterAPI)
	case !byClusterAPI:
		return errors.Join(m.edit(ctx, twin, func() { twin.Spec.Replicas = old.Spec.Replicas }),
			m.editStatus(ctx, old, func() { setSynchronized(old, nil) }))
	}
	err = m.edit(ctx, old, func() {
		old.Spec.Replicas, old.Spec.Template.Spec.Labels = twin.Spec.Replicas, nodeLabels(twin.Spec.Template.Labels)
	})
	return errors.Join(err, m.editStatus(ctx, old, func() {
		old.Status.Replicas, old.Status.ReadyReplicas = ptr.Deref(twin.Status.Replicas, 0), ptr.Deref(twin.Status.ReadyReplicas, 0)
		old.Status.AvailableReplicas = ptr.Deref(twin.Status.AvailableReplicas, 0)
		setSynchronized(old, nil)
	}))
}

func (m mirrors) createTwinSet(ctx context.Context, old *machinev1.MachineSet, paused bool) error {
	machines, spec, problem := m.convert(old.Spec.Template.Labels, &old.Spec.Template.Spec)
	if problem != nil {
		return m.editStatus(ctx, old, func() { setSynchronized(old, problem) })
	}
	if err := m.edit(ctx, old, func() { controllerutil.AddFinalizer(old, syncFinalizer) }); err != nil {
		return err
	}
	spec = map[string]any{"template": map[string]any{"spec": spec}}
	template := m.provider.object("MachineTemplate", old.Name+"-"+string(old.UID[:8]), spec)
	template.SetLabels(map[string]string{setLabel: old.Name})
	machines.Spec.InfrastructureRef = reference(template)
	twin := &clusterv1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: old.Name, Labels: labels.Merge(old.Labels, labels.Set{clusterv1.ClusterNameLabel: m.cluster}),
		},
		Spec: clusterv1.MachineSetSpec{
			ClusterName: m.cluster, Replicas: old.Spec.Replicas, Selector: old.Spec.Selector, Template: machines,
		},
	}
	setPaused(twin, paused)
	if err := client.IgnoreAlreadyExists(m.client.Create(ctx, template)); err != nil {
		return err
	}
	return m.client.Create(ctx, twin)
}

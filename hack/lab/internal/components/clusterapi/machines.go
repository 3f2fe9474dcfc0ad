package clusterapi

import (
	"context"
	"errors"
	"fmt"
	"path"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
)

// sides are the three objects that one host may have. One that does not exist has only its name.
type sides struct {
	old                       *machinev1.Machine
	twin                      *clusterv1.Machine
	infra                     *unstructured.Unstructured
	hasOld, hasTwin, hasInfra bool
}

func (m mirrors) syncMachine(ctx context.Context, name string) error {
	s := sides{
		old:   &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: install.MachineNamespace, Name: name}},
		twin:  &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}},
		infra: m.provider.object("Machine", name, nil),
	}
	var errs [3]error
	s.hasOld, errs[0] = m.get(ctx, s.old)
	s.hasTwin, errs[1] = m.get(ctx, s.twin)
	s.hasInfra, errs[2] = m.get(ctx, s.infra)
	switch authority, err := s.old.Status.AuthoritativeAPI, errors.Join(errs[:]...); {
	case err != nil:
		return err
	case !s.hasOld && s.hasTwin && s.twin.DeletionTimestamp == nil:
		return m.createOld(ctx, s.twin)
	case !s.hasOld || authority == "":
		return nil
	case s.old.DeletionTimestamp != nil || s.twin.DeletionTimestamp != nil:
		return m.deleteBoth(ctx, s)
	case authority == machinev1.MachineAuthorityMachineAPI && (!s.hasTwin || !s.hasInfra):
		return m.createTwin(ctx, s)
	case !s.hasTwin:
		return m.delete(ctx, s.old)
	case authority != s.old.Spec.AuthoritativeAPI:
		return m.migrate(ctx, s)
	case authority == machinev1.MachineAuthorityMachineAPI:
		return errors.Join(m.editStatus(ctx, s.twin, func() { copyStatus(&s.twin.Status, s.old.Status) }),
			m.editStatus(ctx, s.old, func() { setSynchronized(s.old, nil) }))
	}
	err := m.edit(ctx, s.old, func() {
		if s.twin.Spec.ProviderID != "" {
			s.old.Spec.ProviderID = &s.twin.Spec.ProviderID
		}
	})
	return errors.Join(err, m.editStatus(ctx, s.old, func() {
		status := MachineAPIStatus(s.twin)
		s.old.Status.Phase, s.old.Status.Addresses = status.Phase, status.Addresses // The nodelink controller sets the Node.
		setSynchronized(s.old, nil)
	}))
}

// ownerSets returns both sides of a Machine's set, or nil twice if it has no set with a mirror.
func (m mirrors) ownerSets(ctx context.Context, machine client.Object) (*machinev1.MachineSet, *clusterv1.MachineSet, error) {
	owner := metav1.GetControllerOf(machine)
	if owner == nil {
		return nil, nil, nil
	}
	old, twin, err := m.getSets(ctx, owner.Name)
	if old == nil || twin == nil {
		return nil, nil, err
	}
	return old, twin, err
}

// createOld mirrors a Machine that Cluster API has made. The provider spec is its set's, and is not converted back.
func (m mirrors) createOld(ctx context.Context, twin *clusterv1.Machine) error {
	set, _, err := m.ownerSets(ctx, twin)
	if set == nil || metav1.HasAnnotation(twin.ObjectMeta, clusterv1.PausedAnnotation) {
		return err
	}
	old := &machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: install.MachineNamespace, Name: twin.Name, Labels: machineAPILabels(twin.Labels),
			Finalizers:      []string{machinev1.MachineFinalizer, syncFinalizer},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, machinev1.GroupVersion.WithKind("MachineSet"))},
		},
		Spec: machinev1.MachineSpec{
			AuthoritativeAPI: machinev1.MachineAuthorityClusterAPI, ProviderSpec: set.Spec.Template.Spec.ProviderSpec,
		},
	}
	return m.client.Create(ctx, old)
}

// createTwin mirrors a Machine of the Machine API, once that has an instance.
func (m mirrors) createTwin(ctx context.Context, s sides) error {
	converted, spec, problem := m.convert(s.old.Labels, &s.old.Spec)
	if problem != nil {
		return m.editStatus(ctx, s.old, func() { setSynchronized(s.old, problem) })
	}
	_, set, err := m.ownerSets(ctx, s.old)
	switch {
	case s.old.Spec.ProviderID == nil || metav1.GetControllerOf(s.old) == nil:
		return err
	case set == nil:
		return errors.Join(err, fmt.Errorf("the set of Machine %s has no mirror yet", s.old.Name))
	}
	if err := m.edit(ctx, s.old, func() { controllerutil.AddFinalizer(s.old, syncFinalizer) }); err != nil {
		return err
	}
	if !s.hasTwin {
		s.twin.Labels, s.twin.Spec = converted.Labels, converted.Spec
		s.twin.Labels[clusterv1.MachineSetNameLabel] = set.Name
		s.twin.Spec.ProviderID, s.twin.Spec.InfrastructureRef = *s.old.Spec.ProviderID, reference(s.infra)
		s.twin.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, clusterv1.GroupVersion.WithKind("MachineSet"))}
		setPaused(s.twin, true)
		if err := m.client.Create(ctx, s.twin); err != nil {
			return err
		}
	}
	if !m.faults.Active(fault.MirrorForgetsInstance) {
		spec["providerID"], spec["instanceID"] = *s.old.Spec.ProviderID, path.Base(*s.old.Spec.ProviderID)
	}
	infra := m.provider.object("Machine", s.old.Name, spec)
	infra.SetLabels(s.twin.Labels)
	infra.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(s.twin, clusterv1.GroupVersion.WithKind("Machine"))})
	setPaused(infra, true)
	return client.IgnoreAlreadyExists(m.client.Create(ctx, infra))
}

// deleteBoth passes a deletion on to the other side, and lets the mirror go once the authoritative side has removed the host.
func (m mirrors) deleteBoth(ctx context.Context, s sides) error {
	if s.old.DeletionTimestamp == nil {
		return m.delete(ctx, s.old)
	}
	if s.hasTwin && s.twin.DeletionTimestamp == nil {
		return m.delete(ctx, s.twin)
	}
	if s.old.Status.AuthoritativeAPI == machinev1.MachineAuthorityClusterAPI {
		if s.hasTwin {
			return nil
		}
		return m.release(ctx, s.old)
	}
	switch {
	case controllerutil.ContainsFinalizer(s.old, machinev1.MachineFinalizer):
		return nil
	case s.hasInfra:
		return errors.Join(m.release(ctx, s.infra), m.delete(ctx, s.infra))
	case s.hasTwin:
		return m.release(ctx, s.twin)
	}
	return m.edit(ctx, s.old, func() { controllerutil.RemoveFinalizer(s.old, syncFinalizer) })
}

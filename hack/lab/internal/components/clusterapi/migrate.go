package clusterapi

import (
	"context"
	"errors"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	"github.com/openshift/machine-api-operator/pkg/util/conditions"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// migrate takes one step in moving a Machine to the API that its spec names. The controllers of the other API
// must say that they have paused before those of the new one may act.
func (m mirrors) migrate(ctx context.Context, s sides) error {
	become := func(authority machinev1.MachineAuthority) error {
		return m.editStatus(ctx, s.old, func() { s.old.Status.AuthoritativeAPI = authority })
	}
	pauseClusterAPI := func(paused bool) error {
		return errors.Join(
			m.edit(ctx, s.twin, func() { setPaused(s.twin, paused) }),
			m.edit(ctx, s.infra, func() { setPaused(s.infra, paused) }))
	}
	wanted := s.old.Spec.AuthoritativeAPI
	switch {
	case s.old.Status.AuthoritativeAPI != machinev1.MachineAuthorityMigrating:
		return become(machinev1.MachineAuthorityMigrating)
	case wanted == machinev1.MachineAuthorityClusterAPI:
		if !conditions.IsTrue(s.old, machine.PausedCondition) {
			return nil
		}
		if err := pauseClusterAPI(false); err != nil {
			return err
		}
	default:
		err := pauseClusterAPI(true)
		if err != nil || !meta.IsStatusConditionTrue(s.twin.Status.Conditions, clusterv1.PausedCondition) || !saysPaused(s.infra) {
			return err
		}
	}
	return become(wanted)
}

func saysPaused(object *unstructured.Unstructured) bool {
	all, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	return slices.ContainsFunc(all, func(condition any) bool {
		fields, _ := condition.(map[string]any)
		return fields["type"] == clusterv1.PausedCondition && fields["status"] == "True"
	})
}

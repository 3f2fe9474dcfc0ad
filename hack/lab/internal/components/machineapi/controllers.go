// Package machineapi runs machine-api-operator's own webhooks, and its controllers around a platform's
// actuator, and builds the objects that they work on.
package machineapi

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/http"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/hack/lab/internal/components/component"
	"github.com/nodelife/nodelife/hack/lab/internal/kube"
	"github.com/nodelife/nodelife/hack/lab/internal/openshift"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/real/machine-api-operator/operator"
)

// NewActuator builds a platform's actuator from the manager that will run it.
type NewActuator = operator.NewActuator

// StandInPlatform has an actuator that shares its memory with the lab's cloud, and so runs in the supervisor.
type StandInPlatform interface {
	// Actuator is called once the platform has started.
	Actuator() NewActuator
}

// VCenter is the platform whose actuator is real.
type VCenter interface {
	// CountWrites has each of the actuator's writes go through count.
	CountWrites(count func(w http.ResponseWriter, what string, forward func(http.ResponseWriter)))
}

// RunsOn reports whether a platform has the Machine API.
func RunsOn(platform provider.Platform) bool {
	_, hasStandIn := platform.(StandInPlatform)
	_, hasOriginal := platform.(VCenter)
	return hasStandIn || hasOriginal
}

func (*program) Name() component.Name { return component.MachineAPI }

//go:embed termination.yaml
var terminationManifest string

func (*program) install(ctx context.Context, cluster *component.Cluster) error {
	asOperator := kube.WritingAs(cluster.Client, kube.MachineAPIOperator)
	return errors.Join(
		registerWebhooks(ctx, cluster),
		install.Create(ctx, asOperator, terminationHandler()),
		openshift.ApplyTemplate(ctx, asOperator, terminationManifest, map[string]any{}))
}

func (*program) Ready(ctx context.Context, cluster *component.Cluster) error {
	var machines machinev1.MachineList
	var sets machinev1.MachineSetList
	err := errors.Join(cluster.Cache.List(ctx, &machines), cluster.Cache.List(ctx, &sets))
	for _, m := range machines.Items {
		if phase := ptr.Deref(m.Status.Phase, "new"); phase != machinev1.PhaseRunning {
			err = errors.Join(err, fmt.Errorf("the Machine %s is %s %s", m.Name, phase, ptr.Deref(m.Status.ErrorMessage, "")))
		}
	}
	for _, set := range sets.Items {
		if set.Status.AvailableReplicas != ptr.Deref(set.Spec.Replicas, 1) {
			err = errors.Join(err, fmt.Errorf("MachineSet %s has %d available replicas", set.Name, set.Status.AvailableReplicas))
		}
	}
	return err
}

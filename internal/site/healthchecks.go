package site

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodelife/nodelife/internal/cluster"
	"github.com/nodelife/nodelife/internal/ledger"
	"github.com/nodelife/nodelife/internal/state"
)

// PausedAnnotation suspends a MachineHealthCheck, whatever its value.
const PausedAnnotation = "cluster.x-k8s.io/paused"

// NodeHealthChecks are those of the Node Health Check operator, which needs no Machine to fence a node.
var NodeHealthChecks = schema.GroupVersionResource{Group: "remediation.medik8s.io", Version: "v1alpha1", Resource: "nodehealthchecks"}

// PauseHealthChecks suspends the health checks that cover a Machine. They would take a missing
// Node for a dead one at once, and delete the Machine.
func (s *Site) PauseHealthChecks(ctx context.Context, scenario string, machine *machinev1.Machine) error {
	checks, err := s.ActiveHealthChecks(ctx, machine)
	for _, check := range checks {
		if _, err := s.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, HealthCheck: &ledger.HealthCheck{Name: check.Name}}); err != nil {
			return err
		}
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, PausedAnnotation, s.Ledger.Name())
		_, err := s.Cluster.MachineAPI.MachineHealthChecks(cluster.MachineNamespace).Patch(ctx, check.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if cluster.IgnoreNotFound(err) != nil {
			return fmt.Errorf("pausing MachineHealthCheck %s: %w", check.Name, err)
		}
	}
	return err
}

// ActiveHealthChecks returns the MachineHealthChecks that cover a Machine and are not paused.
func (s *Site) ActiveHealthChecks(ctx context.Context, machine *machinev1.Machine) ([]machinev1.MachineHealthCheck, error) {
	checks, err := s.Cluster.MachineAPI.MachineHealthChecks(cluster.MachineNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing MachineHealthChecks: %w", err)
	}
	return slices.DeleteFunc(checks.Items, func(check machinev1.MachineHealthCheck) bool {
		return metav1.HasAnnotation(check.ObjectMeta, PausedAnnotation) || !state.Selects(&check.Spec.Selector, machine.Labels)
	}), nil
}

// nodeHealthCheck is the part of a NodeHealthCheck that pausing needs.
type nodeHealthCheck struct {
	Spec struct {
		Selector      metav1.LabelSelector `json:"selector"`
		PauseRequests []string             `json:"pauseRequests"`
	} `json:"spec"`
}

func decodeNodeHealthCheck(object *unstructured.Unstructured) (check nodeHealthCheck, err error) {
	if err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &check); err != nil {
		err = fmt.Errorf("reading NodeHealthCheck %s: %w", object.GetName(), err)
	}
	return check, err
}

// PauseNodeHealthChecks suspends the NodeHealthChecks that cover a node. The label that excludes
// one node would not do, as a Node that registers again has lost it.
func (s *Site) PauseNodeHealthChecks(ctx context.Context, scenario string, node *corev1.Node) error {
	if !s.Cluster.Serves(NodeHealthChecks.Group) {
		return nil
	}
	objects, err := s.Cluster.Dynamic.Resource(NodeHealthChecks).List(ctx, metav1.ListOptions{})
	if cluster.IgnoreNotFound(err) != nil {
		return fmt.Errorf("listing NodeHealthChecks: %w", err)
	} else if err != nil {
		return nil //nolint:nilerr // The group is served, and this kind is not.
	}
	for _, object := range objects.Items {
		check, err := decodeNodeHealthCheck(&object)
		if err != nil {
			return err
		}
		if !state.Selects(&check.Spec.Selector, node.Labels) || slices.Contains(check.Spec.PauseRequests, s.Ledger.Name()) {
			continue
		}
		if _, err := s.Ledger.Record(ctx, ledger.Entry{Scenario: scenario, NodeHealthCheck: &ledger.HealthCheck{Name: object.GetName()}}); err != nil {
			return err
		}
		if err := s.SetPauseRequest(ctx, object.GetName(), s.Ledger.Name(), true); err != nil {
			return err
		}
	}
	return nil
}

// SetPauseRequest adds a request to a NodeHealthCheck or takes it away, and leaves those of others.
func (s *Site) SetPauseRequest(ctx context.Context, name, request string, wanted bool) error {
	client := s.Cluster.Dynamic.Resource(NodeHealthChecks)
	err := cluster.Insist(func() error {
		object, err := client.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		check, err := decodeNodeHealthCheck(object)
		if err != nil || slices.Contains(check.Spec.PauseRequests, request) == wanted {
			return err
		}
		requests := state.Missing(check.Spec.PauseRequests, []string{request})
		if wanted {
			requests = append(requests, request)
		} else if len(requests) == 0 {
			requests = nil // A null removes the field.
		}
		patch, err := json.Marshal(map[string]any{
			"metadata": map[string]any{"resourceVersion": object.GetResourceVersion()},
			"spec":     map[string]any{"pauseRequests": requests},
		})
		if err == nil {
			_, err = client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		return err
	})
	if cluster.IgnoreNotFound(err) != nil {
		return fmt.Errorf("changing the pause requests of NodeHealthCheck %s: %w", name, err)
	}
	return nil
}

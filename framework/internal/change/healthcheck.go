package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/cluster"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

// NodeHealthChecks are those of the Node Health Check operator, which needs no Machine to fence a node.
var NodeHealthChecks = schema.GroupVersionResource{Group: "remediation.medik8s.io", Version: "v1alpha1", Resource: "nodehealthchecks"}

// PauseHealthChecks suspends the health checks that cover a Machine. They would take a missing
// Node for a dead one at once, and delete the Machine.
func (c *Client) PauseHealthChecks(ctx context.Context, scenario string, machine *machinev1.Machine) error {
	c.common().pausing.Lock()
	defer c.common().pausing.Unlock()
	checks, err := c.coveringHealthChecks(ctx, machine)
	for _, check := range checks {
		if by, paused := check.Annotations[facts.HealthCheckPaused]; paused && by != c.Ledger.Name() {
			continue
		}
		saved := &ledger.HealthCheck{Name: check.Name, ClusterAPI: state.ByClusterAPI(&check)}
		if err := c.recordPause(ctx, ledger.Entry{Scenario: scenario, HealthCheck: saved}); err != nil {
			return err
		}
		err := cluster.Edit(ctx, c.Cluster.HealthChecks(check.Namespace), check.Name, func(now *machinev1.MachineHealthCheck) {
			if !metav1.HasAnnotation(now.ObjectMeta, facts.HealthCheckPaused) { // Somebody may have paused it just now.
				metav1.SetMetaDataAnnotation(&now.ObjectMeta, facts.HealthCheckPaused, c.Ledger.Name())
			}
		})
		if cluster.IgnoreNotFound(err) != nil {
			return fmt.Errorf("pausing MachineHealthCheck %s: %w", check.Name, err)
		}
	}
	return err
}

// coveringHealthChecks includes those of the Machine's mirror, whose deletion OpenShift passes on to the Machine itself.
func (c *Client) coveringHealthChecks(ctx context.Context, machine *machinev1.Machine) (all []machinev1.MachineHealthCheck, _ error) {
	for _, namespace := range c.Cluster.MachineNamespaces() {
		side := machine
		if namespace != machine.Namespace {
			if machine.Name == "" {
				continue
			}
			var err error
			side, err = c.Cluster.Machines(namespace).Get(ctx, machine.Name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
				continue
			} else if err != nil {
				return nil, fmt.Errorf("looking for the mirror of Machine %s: %w", machine.Name, err)
			}
		}
		checks, err := c.machineHealthChecks(ctx, namespace)
		if err != nil && (side == machine || !apierrors.IsForbidden(err)) {
			return nil, err
		}
		all = append(all, covering(checks, side.Labels)...)
	}
	return all, nil
}

func (c *Client) machineHealthChecks(ctx context.Context, namespace string) (checks []machinev1.MachineHealthCheck, _ error) {
	byName, err := c.Cluster.HealthChecks(namespace).ByName(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing MachineHealthChecks: %w", err)
	}
	for _, check := range state.Sorted(byName) {
		checks = append(checks, *check)
	}
	return checks, nil
}

func covering(checks []machinev1.MachineHealthCheck, labels map[string]string) []machinev1.MachineHealthCheck {
	return slices.DeleteFunc(slices.Clone(checks), func(check machinev1.MachineHealthCheck) bool {
		return !state.Selects(&check.Spec.Selector, labels)
	})
}

// samePauses returns the open entries by which a run pauses the health check that an entry names.
// Each scenario that relies on the pause has one.
func (c *Client) samePauses(run string, entry ledger.Entry) []ledger.Entry {
	return slices.DeleteFunc(c.Ledger.Entries(), func(other ledger.Entry) bool {
		sameCheck := ptr.Equal(other.HealthCheck, entry.HealthCheck) && ptr.Equal(other.NodeHealthCheck, entry.NodeHealthCheck)
		return other.Run != run || !sameCheck
	})
}

func (c *Client) recordPause(ctx context.Context, entry ledger.Entry) (err error) {
	sameScenario := func(other ledger.Entry) bool { return other.Scenario == entry.Scenario }
	if !slices.ContainsFunc(c.samePauses(c.Ledger.Mark(), entry), sameScenario) {
		_, err = c.Ledger.Record(ctx, entry)
	}
	return err
}

// undoPause closes an entry, and resumes its health check unless another scenario still relies on the pause.
func (c *Client) undoPause(ctx context.Context, entry ledger.Entry) (err error) {
	c.common().pausing.Lock()
	defer c.common().pausing.Unlock()
	switch {
	case slices.ContainsFunc(c.samePauses(entry.Run, entry), func(other ledger.Entry) bool { return other.ID != entry.ID }):
	case entry.HealthCheck != nil:
		err = c.undoHealthCheck(ctx, entry)
	default:
		err = c.setPauseRequest(ctx, entry.NodeHealthCheck.Name, ledger.NameOf(entry.Run), false)
	}
	if err != nil {
		return err
	}
	return c.Ledger.Close(ctx, entry.ID)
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

// PauseNodeHealthChecks suspends the NodeHealthChecks that cover a borrowed worker. The label that excludes an added worker
// would not do: a Node that registers again has lost it, and it takes Self Node Remediation's agent off the node.
func (c *Client) PauseNodeHealthChecks(ctx context.Context, scenario string, node *corev1.Node) error {
	c.common().pausing.Lock()
	defer c.common().pausing.Unlock()
	names, err := c.coveringNodeHealthChecks(ctx, node)
	for _, name := range names {
		if err := c.recordPause(ctx, ledger.Entry{Scenario: scenario, NodeHealthCheck: &ledger.HealthCheck{Name: name}}); err != nil {
			return err
		}
		if err := c.setPauseRequest(ctx, name, c.Ledger.Name(), true); err != nil {
			return err
		}
	}
	return err
}

func (c *Client) coveringNodeHealthChecks(ctx context.Context, node *corev1.Node) (names []string, _ error) {
	if !c.Cluster.Serves(NodeHealthChecks.Group) {
		return nil, nil
	}
	objects, err := c.Cluster.Dynamic.Resource(NodeHealthChecks).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil // The group is served, and this kind is not.
	} else if err != nil {
		return nil, fmt.Errorf("listing NodeHealthChecks: %w", err)
	}
	for _, object := range objects.Items {
		check, err := decodeNodeHealthCheck(&object)
		if err != nil {
			return nil, err
		}
		if state.Selects(&check.Spec.Selector, node.Labels) {
			names = append(names, object.GetName())
		}
	}
	return names, nil
}

// setPauseRequest adds a request to a NodeHealthCheck or takes it away, and leaves those of others.
func (c *Client) setPauseRequest(ctx context.Context, name, request string, wanted bool) error {
	var editErr error
	client := cluster.Untyped{ResourceInterface: c.Cluster.Dynamic.Resource(NodeHealthChecks)}
	err := cluster.Edit(ctx, client, name, func(object *unstructured.Unstructured) {
		var check nodeHealthCheck
		check, editErr = decodeNodeHealthCheck(object)
		if editErr != nil || slices.Contains(check.Spec.PauseRequests, request) == wanted {
			return
		}
		requests := state.Missing(check.Spec.PauseRequests, []string{request})
		if wanted {
			requests = append(requests, request)
		}
		if len(requests) == 0 {
			unstructured.RemoveNestedField(object.Object, "spec", "pauseRequests")
			return
		}
		editErr = unstructured.SetNestedStringSlice(object.Object, requests, "spec", "pauseRequests")
	})
	if err = cmp.Or(cluster.IgnoreNotFound(err), editErr); err != nil {
		return fmt.Errorf("changing the pause requests of NodeHealthCheck %s: %w", name, err)
	}
	return nil
}

// undoHealthCheck lifts the run's own pause, and leaves one that somebody else has set.
func (c *Client) undoHealthCheck(ctx context.Context, entry ledger.Entry) error {
	client := c.Cluster.HealthChecks(state.NamespaceOfAPI(entry.HealthCheck.ClusterAPI))
	return cluster.IgnoreNotFound(cluster.Edit(ctx, client, entry.HealthCheck.Name, func(check *machinev1.MachineHealthCheck) {
		if check.Annotations[facts.HealthCheckPaused] == ledger.NameOf(entry.Run) {
			delete(check.Annotations, facts.HealthCheckPaused)
		}
	}))
}

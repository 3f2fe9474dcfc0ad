package change

import (
	"context"
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodelife/nodelife/framework/internal/change/ledger"
	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/state"
)

const (
	machineTypeLabel = "machine.openshift.io/cluster-api-machine-type"
	// outsider is a label value that no health check of the cluster's asks for.
	outsider = "nodelife"
)

// outsideHealthChecks returns the labels for a clone's Machines, changed wherever that takes the Machines out of a health check's selector.
// A Machine's labels do not reach its Node. Of the Machine API's own, only the role and the type are free for a user to choose.
func outsideHealthChecks(clone *machinev1.MachineSet, checks []machinev1.MachineHealthCheck) map[string]string {
	labels := clone.Spec.Template.Labels
	if state.ByClusterAPI(clone) {
		return labels // There they do reach the Node, and choose its pool.
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		_, selected := clone.Spec.Selector.MatchLabels[key]
		if selected || (strings.HasPrefix(key, machinev1.GroupName+"/") && key != machineRoleLabel && key != machineTypeLabel) {
			continue
		}
		changed := maps.Clone(labels)
		changed[key] = outsider
		if len(covering(checks, changed)) < len(covering(checks, labels)) {
			labels = changed
		}
	}
	return labels
}

// PausesForClone names the health checks that would be paused for a worker from a clone of source.
func (c *Client) PausesForClone(ctx context.Context, source *machinev1.MachineSet) ([]string, error) {
	checks, err := c.machineHealthChecks(ctx, source.Namespace)
	if err != nil {
		return nil, err
	}
	const mark = "plan"
	labels := outsideHealthChecks(cloneOf(source, ledger.NameOf(mark), mark, nil), checks)
	if optionsOf(source).isSpot() {
		labels[facts.SpotLabel] = ""
	}
	return runningChecks(covering(checks, labels)), nil
}

// PausesForBorrowed names the health checks that would be paused for an existing worker.
func (c *Client) PausesForBorrowed(ctx context.Context, node *corev1.Node) (names []string, _ error) {
	if machine := c.Timeline.Find(state.Existing(node)).Machine; machine != nil {
		checks, err := c.coveringHealthChecks(ctx, machine)
		if err != nil {
			return nil, err
		}
		names = runningChecks(checks)
	}
	nodeChecks, err := c.coveringNodeHealthChecks(ctx, node)
	for _, name := range nodeChecks {
		names = append(names, "NodeHealthCheck "+name)
	}
	return names, err
}

func runningChecks(checks []machinev1.MachineHealthCheck) (names []string) {
	for _, check := range checks {
		if !metav1.HasAnnotation(check.ObjectMeta, facts.HealthCheckPaused) {
			names = append(names, "MachineHealthCheck "+check.Name)
		}
	}
	return names
}

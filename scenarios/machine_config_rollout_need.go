package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/state"
)

// ownPool is what machine-config-rollout needs: the right to make a pool, and a cluster on which that pool's file takes a reboot.
var ownPool = scenario.Need{
	Name:   "own-pool",
	Effect: "creates and removes a MachineConfigPool and a MachineConfig that select only that worker",
	Permissions: []scenario.Permission{
		{Verbs: "create,delete", Resource: "machineconfigpools.machineconfiguration.openshift.io"},
		{Verbs: "create,delete", Resource: "machineconfigs.machineconfiguration.openshift.io"},
	},
	Check: func(ctx context.Context, c *scenario.Cluster) (err error) {
		c.Read(func(all *state.Cluster) { err = notInImageMode(all) })
		return cmp.Or(err, rebootsForFile(ctx, c.Dynamic()))
	},
}

func notInImageMode(c *state.Cluster) error {
	if pool := c.Pools["worker"]; pool != nil && state.ImageOf(pool).Layered {
		return platform.NotApplicable("the worker pool is in image mode: " +
			"in a pool of its own a worker would go back to the base image, and lose what the layer adds")
	}
	return nil
}

var machineConfigurations = schema.GroupVersionResource{Group: "operator.openshift.io", Version: "v1", Resource: "machineconfigurations"}

// disruptionPolicies is the part of a MachineConfiguration that says what a change to a file costs.
// The status holds the defaults, and the spec's policies once the operator has merged them in.
type disruptionPolicies struct {
	Spec struct {
		Policy filePolicies `json:"nodeDisruptionPolicy"`
	} `json:"spec"`
	Status struct {
		Policy struct {
			Cluster filePolicies `json:"clusterPolicies"`
		} `json:"nodeDisruptionPolicyStatus"`
	} `json:"status"`
}

type filePolicies struct {
	Files []filePolicy `json:"files"`
}

type filePolicy struct {
	Path    string         `json:"path"`
	Actions []policyAction `json:"actions"`
}

type policyAction struct {
	Type string `json:"type"`
}

// rebootsForFile skips the scenario if a node disruption policy spares the node a reboot for the scenario's file.
func rebootsForFile(ctx context.Context, client dynamic.Interface) error {
	object, err := client.Resource(machineConfigurations).Get(ctx, "cluster", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil // Older clusters have no such policies.
	}
	var policies disruptionPolicies
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &policies)
	}
	if err != nil {
		return fmt.Errorf("reading the node disruption policies of machineconfiguration/cluster: %w", err)
	}
	// A policy names a file or a directory, and the daemon goes by the longest path that matches.
	var closest filePolicy
	for _, policy := range slices.Concat(policies.Spec.Policy.Files, policies.Status.Policy.Cluster.Files) {
		covers := policy.Path == rolloutFile || strings.HasPrefix(rolloutFile, path.Clean(policy.Path)+"/")
		if covers && len(policy.Path) > len(closest.Path) {
			closest = policy
		}
	}
	if closest.Path == "" || slices.Contains(closest.Actions, policyAction{Type: "Reboot"}) {
		return nil
	}
	return platform.NotApplicable("the node disruption policy for %s applies a change to %s without a reboot", closest.Path, rolloutFile)
}

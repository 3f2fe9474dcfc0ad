package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	operatorv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/state"
)

// ownPool is the right to make a pool, on a cluster where a worker loses nothing by moving into it.
// The scenario's own conditions are asked after that.
func ownPool(conditions ...func(context.Context, dynamic.Interface) error) scenario.Need {
	return scenario.Need{
		Name:   "own-pool",
		Effect: "creates and removes a MachineConfigPool and a MachineConfig that select only its disposable workers",
		Permissions: []scenario.Permission{
			{Verbs: "create,delete", Resource: "machineconfigpools.machineconfiguration.openshift.io"},
			{Verbs: "create,delete", Resource: "machineconfigs.machineconfiguration.openshift.io"},
		},
		Check: func(ctx context.Context, c *scenario.Cluster) (err error) {
			c.Read(func(all *state.Cluster) { err = notInImageMode(all) })
			for _, condition := range conditions {
				err = cmp.Or(err, condition(ctx, c.Dynamic()))
			}
			if source, _ := c.SourceMachineSet(ctx); err == nil && source != nil {
				c.Read(func(all *state.Cluster) { err = notInCustomPool(all, source.Spec.Template.Spec.Labels) })
			}
			return err
		},
	}
}

// degradesPool tells the reader of a plan what follows from a pool that is Degraded.
var degradesPool = scenario.Need{
	Name:   "degraded-pool",
	Effect: "makes that pool Degraded for a few minutes, during which the machine-config operator is not Upgradeable",
}

// notInCustomPool is for the labels that a new worker's Node gets. The operator stops managing a node that two custom pools select.
func notInCustomPool(c *state.Cluster, nodeLabels map[string]string) error {
	for _, pool := range state.Sorted(c.Pools) {
		custom := pool.Name != "worker" && !metav1.HasLabel(pool.ObjectMeta, state.MarkLabel)
		if custom && state.Selects(pool.Spec.NodeSelector, nodeLabels) {
			return platform.NotApplicable("the MachineSet's workers are in pool %s, and a node cannot be in two custom pools", pool.Name)
		}
	}
	return nil
}

func notInImageMode(c *state.Cluster) error {
	if pool := c.Pools["worker"]; pool != nil && state.ImageOf(pool).Layered {
		return platform.NotApplicable("the worker pool is in image mode: " +
			"in a pool of its own a worker would go back to the base image, and lose what the layer adds")
	}
	return nil
}

var machineConfigurations = operatorv1.GroupVersion.WithResource("machineconfigurations")

// rebootsForFile skips the scenario if a node disruption policy spares the node a reboot for the rollout's file.
func rebootsForFile(ctx context.Context, client dynamic.Interface) error {
	policy, err := policyFor(ctx, client, rolloutFile)
	if policy.Path == "" || hasAction(policy, operatorv1.RebootStatusAction) {
		return err
	}
	return platform.NotApplicable("the node disruption policy for %s applies a change to %s without a reboot", policy.Path, rolloutFile)
}

func hasAction(policy operatorv1.NodeDisruptionPolicyStatusFile, kind operatorv1.NodeDisruptionPolicyStatusActionType) bool {
	return slices.ContainsFunc(policy.Actions, func(action operatorv1.NodeDisruptionPolicyStatusAction) bool { return action.Type == kind })
}

// policyFor returns the node disruption policy that applies to a file. Its Path is "" if none does.
func policyFor(ctx context.Context, client dynamic.Interface, file string) (closest operatorv1.NodeDisruptionPolicyStatusFile, _ error) {
	object, err := client.Resource(machineConfigurations).Get(ctx, "cluster", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return closest, nil // Older clusters have no such policies.
	}
	var config operatorv1.MachineConfiguration
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &config)
	}
	if err != nil {
		return closest, fmt.Errorf("reading the node disruption policies of machineconfiguration/cluster: %w", err)
	}
	// A policy names a file or a directory, and the daemon goes by the longest path that matches.
	for _, policy := range filePolicies(&config) {
		covers := policy.Path == file || strings.HasPrefix(file, path.Clean(policy.Path)+"/")
		if covers && len(policy.Path) > len(closest.Path) {
			closest = policy
		}
	}
	return closest, nil
}

// filePolicies returns the spec's policies and then the status's.
// The status holds the defaults, and the spec's only once the operator has merged them in.
func filePolicies(config *operatorv1.MachineConfiguration) []operatorv1.NodeDisruptionPolicyStatusFile {
	var policies []operatorv1.NodeDisruptionPolicyStatusFile
	for _, asked := range config.Spec.NodeDisruptionPolicy.Files {
		policy := operatorv1.NodeDisruptionPolicyStatusFile{Path: asked.Path}
		for _, action := range asked.Actions {
			kind := operatorv1.NodeDisruptionPolicyStatusActionType(action.Type)
			policy.Actions = append(policy.Actions, operatorv1.NodeDisruptionPolicyStatusAction{Type: kind})
		}
		policies = append(policies, policy)
	}
	return append(policies, config.Status.NodeDisruptionPolicyStatus.ClusterPolicies.Files...)
}

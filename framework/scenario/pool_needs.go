package scenario

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state"
)

// OwnPool is for [Env.NewPool]. It is the right to make a pool and MachineConfigs, on a cluster where a worker loses nothing
// by moving into that pool. The scenario's own conditions, such as [RebootsForFile], are asked after that.
//
// It implies a healthy machine-config operator, and lets the scenario run beside others: see [Nothing] for what that asks of it.
func OwnPool(conditions ...func(context.Context, dynamic.Interface) error) Need {
	return Need{
		Name:   "own-pool",
		Effect: "creates and removes a MachineConfigPool and a MachineConfig that select only its disposable workers",
		Permissions: []Permission{
			{Verbs: "create,patch,delete", Resource: "machineconfigpools.machineconfiguration.openshift.io"},
			{Verbs: "get,list,watch,create,delete", Resource: "machineconfigs.machineconfiguration.openshift.io"},
		},
		Check: func(ctx context.Context, c *Cluster) (err error) {
			c.Read(func(all *state.Cluster) {
				err = cmp.Or(notInImageMode(all), noOtherPoolTakes(all, "nodelife-any", "any"))
			})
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

// The needs that may go with [OwnPool].
var (
	// DegradesPool tells the reader of a plan what follows from a pool that is Degraded.
	DegradesPool = Need{
		Name:   "degraded-pool",
		Effect: "makes that pool Degraded for a few minutes, during which the machine-config operator is not Upgradeable",
	}

	// DrainedUpdates is for a scenario that is about an update's drain.
	DrainedUpdates = Need{Name: "drained-updates", Check: func(_ context.Context, c *Cluster) error {
		if c.client.Cluster.Infrastructure.Status.ControlPlaneTopology == configv1.SingleReplicaTopologyMode {
			return platform.NotApplicable("the machine-config operator drains no node of a single-node cluster")
		}
		return nil
	}}

	// KubeletAndRuntimeConfigs is for a [Config] that has more than MachineConfigs.
	KubeletAndRuntimeConfigs = Need{
		Name:   "kubelet-and-runtime-configs",
		Effect: "creates and removes KubeletConfigs and ContainerRuntimeConfigs that select only that pool",
		Permissions: []Permission{
			{Verbs: "get,list,watch,create,delete", Resource: "kubeletconfigs.machineconfiguration.openshift.io"},
			{Verbs: "get,list,watch,create,delete", Resource: "containerruntimeconfigs.machineconfiguration.openshift.io"},
		},
	}
)

// noOtherPoolTakes refuses a cluster where a pool selects MachineConfigs so widely, as by "any role but master",
// that its nodes would take those of a scenario's pool too. A generated MachineConfig has the role and no mark.
func noOtherPoolTakes(c *state.Cluster, pool, mark string) error {
	generated, own := map[string]string{configRole: pool}, map[string]string{configRole: pool, state.MarkLabel: mark}
	for _, other := range state.Sorted(c.Pools) {
		selector := other.Spec.MachineConfigSelector
		// To the operator, an empty selector matches nothing.
		if other.Name == pool || selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
			continue
		}
		if state.Selects(selector, generated) || state.Selects(selector, own) {
			return platform.NotApplicable("pool %s selects MachineConfigs of any new role, so its nodes would take the scenario's",
				other.Name)
		}
	}
	return nil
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

// RebootsForFile is a condition for [OwnPool]. It skips the scenario if a node disruption policy spares the node a reboot for the file.
func RebootsForFile(file string) func(context.Context, dynamic.Interface) error {
	return func(ctx context.Context, client dynamic.Interface) error {
		policy, err := policyFor(ctx, client, file)
		if policy.Path == "" || hasAction(policy, operatorv1.RebootStatusAction) {
			return err
		}
		return platform.NotApplicable("the node disruption policy for %s applies a change to %s without a reboot", policy.Path, file)
	}
}

// FileCostsNothing is a condition for [OwnPool], for a file that by default needs neither a drain nor a reboot.
// It skips the scenario if a node disruption policy asks for one.
func FileCostsNothing(file string) func(context.Context, dynamic.Interface) error {
	return func(ctx context.Context, client dynamic.Interface) error {
		policy, err := policyFor(ctx, client, file)
		if hasAction(policy, operatorv1.RebootStatusAction) || hasAction(policy, operatorv1.DrainStatusAction) {
			return platform.NotApplicable("the node disruption policy for %s asks for a drain or a reboot", policy.Path)
		}
		return err
	}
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

package scenarios

import (
	"context"
	"fmt"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/scenario"
	"github.com/nodelife/nodelife/framework/state"
)

var (
	clusterAutoscalers = schema.GroupVersionResource{Group: "autoscaling.openshift.io", Version: "v1", Resource: "clusterautoscalers"}
	machineAutoscalers = schema.GroupVersionResource{Group: "autoscaling.openshift.io", Version: "v1beta1", Resource: "machineautoscalers"}
)

const (
	// autoscalerName is the only name that the operator acts on.
	autoscalerName = "default"
	// briskScaleDown is both waits of the scenario's own autoscaler, and defaultScaleDown those of one that sets none.
	briskScaleDown, defaultScaleDown = 10 * time.Second, 10 * time.Minute
	// longestScaleDown is the most that the scenario waits for somebody else's autoscaler.
	longestScaleDown = 30 * time.Minute
)

// autoscalerSettings is the part of a ClusterAutoscaler that decides what the scenario can expect.
type autoscalerSettings struct {
	// theirs is true if the ClusterAutoscaler is somebody else's.
	theirs bool
	autoscalerSpec
}

// autoscalerSpec is a type of its own because the converter from unstructured objects cannot pass over a private field.
type autoscalerSpec struct {
	PodPriorityThreshold int32          `json:"podPriorityThreshold"`
	ResourceLimits       map[string]any `json:"resourceLimits"`
	ScaleDown            struct {
		Enabled       *bool            `json:"enabled"`
		DelayAfterAdd *metav1.Duration `json:"delayAfterAdd"`
		UnneededTime  *metav1.Duration `json:"unneededTime"`
	} `json:"scaleDown"`
}

// scaleDownTakes is how long the autoscaler may keep a worker that has just become empty.
func (s autoscalerSettings) scaleDownTakes() time.Duration {
	usual := metav1.Duration{Duration: briskScaleDown}
	if s.theirs {
		usual.Duration = defaultScaleDown
	}
	return ptr.Deref(s.ScaleDown.DelayAfterAdd, usual).Duration + ptr.Deref(s.ScaleDown.UnneededTime, usual).Duration
}

func (s autoscalerSettings) whyNoScaleDown() string {
	switch {
	case !ptr.Deref(s.ScaleDown.Enabled, true):
		return "the cluster's ClusterAutoscaler has scaleDown off"
	case s.scaleDownTakes() > longestScaleDown:
		return fmt.Sprintf("the cluster's ClusterAutoscaler may wait %s for that", s.scaleDownTakes())
	}
	return ""
}

func usableAutoscaler(ctx context.Context, c *scenario.Cluster) (autoscalerSettings, error) {
	sets, err := c.MachineSets(ctx)
	if err != nil {
		return autoscalerSettings{}, err
	}
	return autoscalerAmong(ctx, c.Dynamic(), sets)
}

// autoscalerAmong returns the settings of the cluster's autoscaler.
// If there is none, it makes sure that a new one would scale nobody else's MachineSet.
func autoscalerAmong(ctx context.Context, client dynamic.Interface, sets []scenario.ExistingSet) (settings autoscalerSettings, _ error) {
	existing, err := client.Resource(clusterAutoscalers).Get(ctx, autoscalerName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return settings, nothingElseToScale(ctx, client, sets)
	}
	if err == nil {
		spec, _, _ := unstructured.NestedMap(existing.Object, "spec")
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &settings.autoscalerSpec)
	}
	settings.theirs = true
	if err != nil {
		return settings, fmt.Errorf("reading ClusterAutoscaler %s: %w", autoscalerName, err)
	}
	if settings.PodPriorityThreshold > 0 {
		return settings, platform.NotApplicable("the cluster's autoscaler adds no worker for a pod of ordinary priority")
	}
	return settings, nil
}

func nothingElseToScale(ctx context.Context, client dynamic.Interface, sets []scenario.ExistingSet) error {
	const refusal = "the cluster has no ClusterAutoscaler, and one would start to scale somebody else's MachineSet: %s %s"
	others, err := client.Resource(machineAutoscalers).List(ctx, metav1.ListOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return platform.NotApplicable("the cluster has no autoscaler operator")
	case err != nil:
		return fmt.Errorf("listing MachineAutoscalers: %w", err)
	case len(others.Items) > 0:
		return platform.NotApplicable(refusal, "see MachineAutoscaler", others.Items[0].GetName())
	}
	for _, set := range sets {
		for key := range set.Annotations {
			if strings.HasSuffix(key, "/cluster-api-autoscaler-node-group-max-size") {
				return platform.NotApplicable(refusal, set.Name, "has the annotation "+key)
			}
		}
	}
	return nil
}

func ownClusterAutoscaler() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": clusterAutoscalers.GroupVersion().String(), "kind": "ClusterAutoscaler",
		"metadata": map[string]any{"name": autoscalerName},
		"spec": map[string]any{
			// On a small instance the DaemonSets alone would make the worker look too busy to remove.
			"ignoreDaemonsetsUtilization": true,
			"scaleDown": map[string]any{
				"enabled": true, "delayAfterAdd": briskScaleDown.String(), "unneededTime": briskScaleDown.String(),
			},
		},
	}}
}

func machineAutoscalerOf(set string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": machineAutoscalers.GroupVersion().String(), "kind": "MachineAutoscaler",
		"metadata": map[string]any{"namespace": state.MachineNamespace, "name": set},
		"spec": map[string]any{
			"minReplicas": int64(0), "maxReplicas": int64(1),
			"scaleTargetRef": map[string]any{"apiVersion": machinev1.GroupVersion.String(), "kind": "MachineSet", "name": set},
		},
	}}
}

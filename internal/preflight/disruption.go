package preflight

import (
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
)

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

// RebootsFor skips a scenario that expects a reboot for a change to a file, if a node disruption policy spares the node that.
func RebootsFor(ctx context.Context, client dynamic.Interface, file string) error {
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
		covers := policy.Path == file || strings.HasPrefix(file, path.Clean(policy.Path)+"/")
		if covers && len(policy.Path) > len(closest.Path) {
			closest = policy
		}
	}
	if closest.Path == "" || slices.Contains(closest.Actions, policyAction{Type: "Reboot"}) {
		return nil
	}
	return Skip("the node disruption policy for %s applies a change to %s without a reboot", closest.Path, file)
}

package providerspec

import (
	"context"
	"encoding/json"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodelife/nodelife/framework/platform"
)

const machineNamespace = "openshift-machine-api"

// OfMachine decodes the named Machine's provider spec into spec, and reports whether there is such a Machine.
func OfMachine(ctx context.Context, cluster platform.Cluster, name string, spec any) (found bool, err error) {
	machines := cluster.Dynamic.Resource(machinev1.GroupVersion.WithResource("machines")).Namespace(machineNamespace)
	machine, err := machines.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("reading Machine %s: %w", name, err)
	}
	return true, decode(machine, spec, "spec", "providerSpec", "value")
}

// OfMachineSets decodes the provider spec of each of the cluster's MachineSets.
func OfMachineSets[Spec any](ctx context.Context, cluster platform.Cluster) ([]Spec, error) {
	sets, err := cluster.Dynamic.Resource(machinev1.GroupVersion.WithResource("machinesets")).Namespace(machineNamespace).
		List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing MachineSets: %w", err)
	}
	specs := make([]Spec, len(sets.Items))
	for i := range sets.Items {
		if err := decode(&sets.Items[i], &specs[i], "spec", "template", "spec", "providerSpec", "value"); err != nil {
			return nil, err
		}
	}
	return specs, nil
}

func decode(object *unstructured.Unstructured, spec any, path ...string) error {
	value, _, err := unstructured.NestedFieldNoCopy(object.Object, path...)
	var encoded []byte
	if err == nil {
		encoded, err = json.Marshal(value)
	}
	if err == nil {
		err = json.Unmarshal(encoded, spec)
	}
	if err != nil {
		return fmt.Errorf("reading the provider spec of %s %s: %w", object.GetKind(), object.GetName(), err)
	}
	return nil
}

package fault

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/kube"
)

// installFaults are what an install can leave behind while it reports success.
func installFaults() []Fault {
	return []Fault{{
		// The finding names a Machine that never had a host.
		Name:  "install-leaves-failed-machine",
		Cause: "one of the install's workers asked for an instance type that does not exist",
		Grade: Modelled, Only: onlyAWS,
		Proofs: []Proof{{Platform: "aws", Scenario: "cluster-audit", Stage: "instance"}},
		OnSet:  addFailedMachine, OnClear: removeFailedMachine,
	}}
}

func failedMachine() *machinev1.Machine {
	return &machinev1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-machine-api", Name: "worker-never-made"}}
}

var instanceType = regexp.MustCompile(`"instanceType":"[^"]*"`)

func addFailedMachine(ctx context.Context, lab Lab) error {
	var sets machinev1.MachineSetList
	if err := lab.Client.List(ctx, &sets); err != nil || len(sets.Items) == 0 {
		return errors.Join(errors.New("there is no MachineSet to copy"), err)
	}
	machine, template := failedMachine(), sets.Items[0].Spec.Template
	// The Machine gets only one of the template's labels. With all of them, the MachineSet would adopt it.
	machine.Labels = map[string]string{machinev1.MachineClusterIDLabel: template.Labels[machinev1.MachineClusterIDLabel]}
	machine.Spec = template.Spec
	spec := machine.Spec.ProviderSpec.Value
	spec.Raw = instanceType.ReplaceAll(spec.Raw, []byte(`"instanceType":"no-such-type"`))
	if err := client.IgnoreAlreadyExists(lab.Client.Create(ctx, machine)); err != nil {
		return err
	}
	return kube.Await(ctx, func(ctx context.Context) error {
		err := lab.Client.Get(ctx, client.ObjectKeyFromObject(machine), machine)
		if phase := ptr.Deref(machine.Status.Phase, "new"); err == nil && phase != machinev1.PhaseFailed {
			err = fmt.Errorf("its Machine is %s", phase)
		}
		return err
	})
}

func removeFailedMachine(ctx context.Context, lab Lab) error {
	return kube.Await(ctx, func(ctx context.Context) error {
		err := lab.Client.Delete(ctx, failedMachine())
		if err == nil {
			return errors.New("its Machine is still there")
		}
		return client.IgnoreNotFound(err)
	})
}

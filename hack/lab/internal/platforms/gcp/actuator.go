package gcp

import (
	"context"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
)

// actuator stands in for machine-api-provider-gcp. An instance has its Machine's name.
type actuator struct {
	client  client.Client
	compute *compute
}

func (a actuator) Exists(_ context.Context, m *machinev1.Machine) (bool, error) {
	_, exists := a.compute.live()[m.Name]
	return exists, nil
}

func (a actuator) Create(ctx context.Context, m *machinev1.Machine) error {
	spec, err := machineapi.DecodeSpec[machinev1.GCPMachineProviderSpec](m)
	if err != nil {
		return err
	}
	if spec.MachineType != machineType {
		return machine.InvalidMachineConfiguration(
			"error launching instance: googleapi: Error 400: Invalid value for field 'resource.machineType': '%s'", spec.MachineType)
	}
	userData, err := install.UserData(ctx, a.client, spec.UserDataSecret.Name)
	if err != nil {
		return fmt.Errorf("error getting custom user data: %w", err)
	}
	if err := a.compute.insert(ctx, m.Name, spec, userData); err != nil {
		return err
	}
	return a.Update(ctx, m)
}

// Update gives a Machine its provider ID and addresses only once the instance runs, as the original does.
func (a actuator) Update(ctx context.Context, m *machinev1.Machine) error {
	i, exists := a.compute.live()[m.Name]
	if !exists {
		return machineapi.ErrNotYet
	}
	state := i.host.State()
	report := machineapi.Report{
		State: statuses[state], Type: i.spec.MachineType, Region: region, Zone: i.spec.Zone, Interruptible: i.spec.Preemptible,
		ProviderStatus: machinev1.GCPMachineProviderStatus{
			InstanceID: &i.name, InstanceState: new(statuses[state]),
			Conditions: machineapi.CreationCondition(m, machinev1.MachineCreated, nil),
		},
	}
	if state == power.Running {
		report.ProviderID, report.Addresses = i.providerID(), []corev1.NodeAddress{i.internalIP()}
		for _, name := range []string{globalName(i.name + "." + i.spec.Zone), globalName(i.name), i.name} {
			report.Addresses = append(report.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalDNS, Address: name})
		}
	}
	if err := machineapi.Publish(ctx, a.client, m, report); err != nil || state == power.Running {
		return err
	}
	return machineapi.ErrNotYet
}

func (a actuator) Delete(_ context.Context, m *machinev1.Machine) error {
	if i, exists := a.compute.live()[m.Name]; exists {
		i.host.Delete(a.compute.life)
	}
	return nil
}

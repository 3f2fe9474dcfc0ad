package aws

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/fault"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/power"
)

// actuator stands in for machine-api-provider-aws.
type actuator struct {
	client client.Client
	ec2    *ec2
}

func clusterTag(m *machinev1.Machine) string {
	return "kubernetes.io/cluster/" + m.Labels[machinev1.MachineClusterIDLabel]
}

// instancesOf finds a Machine's instances by their tags, with the credentials that it names.
func (a actuator) instancesOf(ctx context.Context, m *machinev1.Machine) ([]instance, error) {
	spec, err := machineapi.DecodeSpec[machinev1.AWSMachineProviderConfig](m)
	if err != nil {
		return nil, err
	}
	if spec.CredentialsSecret == nil {
		return nil, errors.New("NoCredentialProviders: no valid providers in chain")
	}
	secret, err := install.ReadSecret(ctx, a.client, spec.CredentialsSecret.Name)
	if err != nil {
		return nil, machine.InvalidMachineConfiguration("failed to create aws client: %v", err)
	}
	if string(secret["aws_access_key_id"]) != accessKeyID || string(secret["aws_secret_access_key"]) != secretAccessKey {
		return nil, errAuthFailure
	}
	return a.existing(m, a.ec2.find(func(i instance) bool { return i.tags["Name"] == m.Name && i.tags[clusterTag(m)] == "owned" })), nil
}

func (a actuator) Exists(ctx context.Context, m *machinev1.Machine) (bool, error) {
	instances, err := a.instancesOf(ctx, m)
	return len(instances) > 0, err
}

func (a actuator) Create(ctx context.Context, m *machinev1.Machine) error {
	launched, failure := a.launch(ctx, m)
	status := machinev1.AWSMachineProviderStatus{Conditions: machineapi.CreationCondition(m, machinev1.MachineCreation, failure)}
	if failure == nil {
		status = providerStatus(m, launched)
	}
	// Addresses and the provider ID wait for the first update.
	return errors.Join(failure, machineapi.Publish(ctx, a.client, m, machineapi.Report{ProviderStatus: status}))
}

func (a actuator) launch(ctx context.Context, m *machinev1.Machine) (instance, error) {
	spec, err := machineapi.DecodeSpec[machinev1.AWSMachineProviderConfig](m)
	if err != nil {
		return instance{}, err
	}
	request := launchRequest{
		image:         ptr.Deref(spec.AMI.ID, ""),
		instanceType:  spec.InstanceType,
		wantsPublicIP: ptr.Deref(spec.PublicIP, false),
		spot:          spec.SpotMarketOptions != nil || spec.MarketType == machinev1.MarketTypeSpot,
		tags:          map[string]string{},
	}
	request.subnetID = a.subnetID(spec)
	if request.subnetID == "" {
		return instance{}, machine.InvalidMachineConfiguration("error getting subnet IDs: no subnet IDs were found")
	}
	if spec.UserDataSecret != nil {
		if request.userData, err = install.UserData(ctx, a.client, spec.UserDataSecret.Name); err != nil {
			return instance{}, fmt.Errorf("failed to get user data: %w", err)
		}
	}
	for _, tag := range spec.Tags {
		request.tags[tag.Name] = tag.Value
	}
	request.tags["Name"], request.tags[clusterTag(m)] = m.Name, "owned"

	launched, err := a.ec2.launch(ctx, request)
	if a.anyActive(fault.LaunchKnownOnlyByAnswer) {
		time.Sleep(fault.SlowAnswer)
	}
	if refusal, ok := errors.AsType[*apiError](err); ok {
		// Any 4xx is final, quota included, and the Machine keeps the message without the code.
		return instance{}, machine.InvalidMachineConfiguration("error launching instance: %s", refusal.message)
	}
	return launched, err
}

// subnetID resolves a spec's subnet; an ID overrides the filters.
func (a actuator) subnetID(spec *machinev1.AWSMachineProviderConfig) string {
	if spec.Subnet.ID != nil {
		return *spec.Subnet.ID
	}
	for _, candidate := range a.ec2.subnets {
		rejects := func(filter machinev1.Filter) bool {
			return filter.Name != "tag:Name" || !matchesAny(filter.Values, candidate.name)
		}
		zone := spec.Placement.AvailabilityZone
		if (zone == "" || zone == candidate.zone) && !slices.ContainsFunc(spec.Subnet.Filters, rejects) {
			return candidate.id
		}
	}
	return ""
}

func (a actuator) Update(ctx context.Context, m *machinev1.Machine) error {
	instances, err := a.instancesOf(ctx, m)
	if err != nil {
		return err
	}
	if len(instances) == 0 {
		return machineapi.ErrNotYet
	}
	newest := instances[len(instances)-1]
	addresses := a.ec2.machineAddresses(m, newest)
	if a.ec2.site.Faults.Active(faultOmitsPublicDNS) {
		addresses = slices.DeleteFunc(addresses, func(a corev1.NodeAddress) bool { return a.Type == corev1.NodeExternalDNS })
	}
	a.spell(addresses)
	late := a.withholdsIPs(ctx, m, newest)
	if late {
		addresses = slices.DeleteFunc(addresses, isIP)
	}
	if err := machineapi.Publish(ctx, a.client, m, machineapi.Report{
		ProviderID:     newest.providerID(),
		State:          newest.stateName(),
		Type:           newest.instanceType,
		Region:         region,
		Zone:           newest.zone,
		Addresses:      addresses,
		Interruptible:  newest.spot && !a.ec2.site.Faults.Active(fault.SpotNotLabelled),
		ProviderStatus: providerStatus(m, newest),
	}); err != nil {
		return err
	}
	// Until there is a Node, the machine controller comes back unasked.
	if newest.state == power.Starting || late && m.Status.NodeRef != nil {
		return machineapi.ErrNotYet
	}
	return nil
}

func (a actuator) Delete(ctx context.Context, m *machinev1.Machine) error {
	instances, err := a.instancesOf(ctx, m)
	if err != nil || len(instances) == 0 {
		return err
	}
	for _, i := range instances {
		i.host.Delete(a.ec2.life)
	}
	return machineapi.Publish(ctx, a.client, m, machineapi.Report{State: states[power.Deleting].Name})
}

func providerStatus(m *machinev1.Machine, i instance) machinev1.AWSMachineProviderStatus {
	return machinev1.AWSMachineProviderStatus{
		InstanceID:    &i.id,
		InstanceState: ptr.To(i.stateName()),
		Conditions:    machineapi.CreationCondition(m, machinev1.MachineCreation, nil),
	}
}

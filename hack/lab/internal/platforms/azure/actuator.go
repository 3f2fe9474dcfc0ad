package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodelife/nodelife/hack/lab/internal/components/machineapi"
	"github.com/nodelife/nodelife/hack/lab/internal/platforms/install"
	"github.com/nodelife/nodelife/hack/lab/internal/provider"
)

// maxPublicIPName is the limit of a DNS label, which the address's name doubles as.
const maxPublicIPName = 63

// actuator stands in for machine-api-provider-azure.
type actuator struct {
	client client.Client
	group  *group
}

func nicName(m *machinev1.Machine) string { return m.Name + "-nic" }

func publicIPName(m *machinev1.Machine) string {
	return m.Labels[machinev1.MachineClusterIDLabel] + "-" + m.Name
}

func providerID(vm *resource) string { return "azure://" + vm.id }

// login returns a Machine's provider spec if the credentials that it names work.
func (a actuator) login(ctx context.Context, m *machinev1.Machine) (*machinev1.AzureMachineProviderSpec, error) {
	spec, err := machineapi.DecodeSpec[machinev1.AzureMachineProviderSpec](m)
	if err != nil {
		return nil, err
	}
	if spec.CredentialsSecret == nil {
		return nil, errors.New("failed to create scope: no credentialsSecret")
	}
	secret, err := install.ReadSecret(ctx, a.client, spec.CredentialsSecret.Name)
	if err != nil {
		return nil, fmt.Errorf("failed to create scope: %w", err)
	}
	if string(secret["azure_client_id"]) != clientID || string(secret["azure_client_secret"]) != clientSecret {
		return nil, errors.New("failed to get vm: AADSTS7000215: Invalid client secret provided")
	}
	return spec, nil
}

func (a actuator) Exists(ctx context.Context, m *machinev1.Machine) (bool, error) {
	if _, err := a.login(ctx, m); err != nil {
		return false, err
	}
	return a.group.get(kindVM, m.Name) != nil, nil
}

func (a actuator) Create(ctx context.Context, m *machinev1.Machine) error {
	spec, err := a.login(ctx, m)
	if err != nil {
		return err
	}
	failure := a.create(ctx, m, spec)
	if failure == nil {
		return nil
	}
	status := machinev1.AzureMachineProviderStatus{Conditions: machineapi.CreationCondition(m, machinev1.MachineCreated, failure)}
	if err := machineapi.Publish(ctx, a.client, m, machineapi.Report{ProviderStatus: status}); err != nil {
		return err
	}
	_, refused := errors.AsType[*armError](failure)
	if _, invalid := errors.AsType[*machine.MachineError](failure); refused || invalid {
		// What was made before the refusal stays until the Machine is deleted.
		return machine.InvalidMachineConfiguration("failed to reconcile machine %q: %v", m.Name, failure)
	}
	return failure
}

func (a actuator) create(ctx context.Context, m *machinev1.Machine, spec *machinev1.AzureMachineProviderSpec) (err error) {
	request := vmRequest{name: m.Name, size: spec.VMSize, zone: spec.Zone, bootDiagnostics: spec.Diagnostics.Boot != nil}
	nic := resource{kind: kindNIC, name: nicName(m)}
	if spec.PublicIP {
		if len(publicIPName(m)) > maxPublicIPName {
			return machine.InvalidMachineConfiguration("unable to create Public IP: machine public IP name is longer than 63 characters")
		}
		nic.holds = []*resource{a.group.ensurePublicIP(publicIPName(m))}
	}
	id := a.group.site.InfraID
	subnets := map[string]netip.Prefix{subnetName(id, "master"): provider.MainSubnet, subnetName(id, "worker"): provider.WorkerSubnet}
	request.subnet = subnets[spec.Subnet]
	if !request.subnet.IsValid() {
		refusal := refuse(http.StatusNotFound, "NotFound", "subnet %s not found", spec.Subnet)
		return fmt.Errorf("unable to create VM network interface: %w", refusal)
	}
	attached := a.group.put(nic)
	if spec.UserDataSecret != nil {
		if request.userData, err = install.UserData(ctx, a.client, spec.UserDataSecret.Name); err != nil {
			return fmt.Errorf("failed to get custom script data: %w", err)
		}
	}
	if err := a.group.createVM(ctx, request, attached); err != nil {
		return fmt.Errorf("compute.VirtualMachinesClient#CreateOrUpdate: Failure sending request: %w", err)
	}
	return nil
}

func (a actuator) Update(ctx context.Context, m *machinev1.Machine) error {
	found := a.group.get(kindVM, m.Name)
	if found == nil {
		return machineapi.ErrNotYet
	}
	addresses := []corev1.NodeAddress{
		{Type: corev1.NodeHostName, Address: found.name},
		{Type: corev1.NodeInternalDNS, Address: found.name},
		{Type: corev1.NodeInternalDNS, Address: found.name + "." + internalDomain},
		{Type: corev1.NodeInternalIP, Address: found.held(kindNIC).address.String()},
	}
	if public := found.held(kindPublicIP); public != nil && !a.group.site.Faults.Active(faultOmitsPublicIP) {
		addresses = append(addresses,
			corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: public.address.String()},
			corev1.NodeAddress{Type: corev1.NodeExternalDNS, Address: public.publicFQDN()})
	}
	state := machinev1.AzureVMState(found.vm.provisioningState())
	if state == machinev1.VMStateSucceeded {
		state = machinev1.AzureVMState(found.vm.powerState())
	}
	return machineapi.Publish(ctx, a.client, m, machineapi.Report{
		ProviderID: providerID(found),
		State:      string(state),
		Type:       found.vm.size,
		Region:     location,
		Zone:       found.vm.zone,
		Addresses:  addresses,
		ProviderStatus: machinev1.AzureMachineProviderStatus{
			VMID:       &found.id,
			VMState:    &state,
			Conditions: machineapi.CreationCondition(m, machinev1.MachineCreated, nil),
		},
	})
}

// Delete waits for each resource in turn, as the real actuator does.
func (a actuator) Delete(ctx context.Context, m *machinev1.Machine) error {
	if _, err := a.login(ctx, m); err != nil {
		return err
	}
	if err := machineapi.Publish(ctx, a.client, m, machineapi.Report{State: string(machinev1.VMStateDeleting)}); err != nil {
		return err
	}
	names := map[kind]string{kindVM: m.Name, kindDisk: diskName(m.Name), kindNIC: nicName(m), kindPublicIP: publicIPName(m)}
	for _, k := range kinds {
		found := a.group.get(k, names[k])
		if found == nil {
			continue
		}
		gone, err := a.group.delete(found)
		if err != nil {
			return fmt.Errorf("failed to delete machine %q: %w", m.Name, err)
		}
		select {
		case <-gone:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

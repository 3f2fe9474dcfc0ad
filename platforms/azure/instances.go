package azure

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/to"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/utils/ptr"

	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/platforms/internal/instance"
	"github.com/nodelife/nodelife/platforms/internal/poll"
)

// consoleTail is as much of the console as EC2 gives.
const consoleTail = 64 << 10

func (a *adapter) CheckAccess(ctx context.Context) error {
	c, err := a.connect(ctx)
	if err != nil {
		return err
	}
	_, err = c.vms.NewListPager(c.group, nil).NextPage(ctx)
	return c.explain("listing the VMs of "+c.group, err)
}

func (a *adapter) Instance(ctx context.Context, ref platform.Ref) (platform.Instance, error) {
	c, group, name, err := a.locate(ctx, ref)
	if err != nil {
		return platform.Instance{}, err
	}
	withPowerState := &armcompute.VirtualMachinesClientGetOptions{Expand: to.Ptr(armcompute.InstanceViewTypesInstanceView)}
	vm, err := c.vms.Get(ctx, group, name, withPowerState)
	if notFound(err) {
		return instance.NotFound(ref), nil
	}
	if err != nil {
		return platform.Instance{}, c.explain("reading VM "+name, err)
	}

	out := platform.Instance{ID: ptr.Deref(vm.ID, ""), Name: ptr.Deref(vm.Name, name)}
	properties := ptr.Deref(vm.Properties, armcompute.VirtualMachineProperties{})
	out.State, out.Detail = state(properties)
	if properties.OSProfile != nil {
		out.DNSNames = instance.AddName(nil, ptr.Deref(properties.OSProfile.ComputerName, ""))
	}
	for _, nic := range ptr.Deref(properties.NetworkProfile, armcompute.NetworkProfile{}).NetworkInterfaces {
		// A NIC or address can vanish between two reads while its VM is being deleted.
		if err := c.addNIC(ctx, &out, ptr.Deref(nic.ID, "")); err != nil && !notFound(err) {
			return platform.Instance{}, c.explain("reading the addresses of VM "+name, err)
		}
	}
	return out, nil
}

func state(vm armcompute.VirtualMachineProperties) (platform.State, string) {
	state := platform.Pending
	var details []string
	for _, status := range ptr.Deref(vm.InstanceView, armcompute.VirtualMachineInstanceView{}).Statuses {
		code := ptr.Deref(status.Code, "")
		details = append(details, code)
		switch strings.ToLower(code) {
		case "powerstate/running":
			state = platform.Running
		case "powerstate/stopped", "powerstate/deallocated":
			state = platform.Stopped
		}
	}
	if len(details) == 0 {
		return state, ptr.Deref(vm.ProvisioningState, "")
	}
	return state, strings.Join(details, ", ")
}

func (c *client) addNIC(ctx context.Context, out *platform.Instance, nicID string) error {
	id, err := arm.ParseResourceID(nicID)
	if err != nil {
		return err
	}
	nic, err := c.nics.Get(ctx, id.ResourceGroupName, id.Name, nil)
	if err != nil || nic.Properties == nil {
		return err
	}
	for _, config := range nic.Properties.IPConfigurations {
		if config.Properties == nil {
			continue
		}
		out.PrivateIPs = instance.AddIP(out.PrivateIPs, ptr.Deref(config.Properties.PrivateIPAddress, ""))
		if public := config.Properties.PublicIPAddress; public != nil {
			if err := c.addPublicAddress(ctx, out, ptr.Deref(public.ID, "")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *client) addPublicAddress(ctx context.Context, out *platform.Instance, addressID string) error {
	id, err := arm.ParseResourceID(addressID)
	if err != nil {
		return err
	}
	address, err := c.addresses.Get(ctx, id.ResourceGroupName, id.Name, nil)
	if err != nil || address.Properties == nil {
		return err
	}
	out.PublicIPs = instance.AddIP(out.PublicIPs, ptr.Deref(address.Properties.IPAddress, ""))
	if dns := address.Properties.DNSSettings; dns != nil {
		out.DNSNames = instance.AddName(out.DNSNames, ptr.Deref(dns.Fqdn, ""))
	}
	return nil
}

func (a *adapter) Console(ctx context.Context, ref platform.Ref) (string, error) {
	c, group, name, err := a.locate(ctx, ref)
	if err != nil {
		return "", err
	}
	doing := "reading the boot diagnostics of VM " + name
	links, err := c.vms.RetrieveBootDiagnosticsData(ctx, group, name,
		&armcompute.VirtualMachinesClientRetrieveBootDiagnosticsDataOptions{SasURIExpirationTimeInMinutes: to.Ptr[int32](5)})
	if err != nil {
		return "", c.explain(doing, err)
	}
	if links.SerialConsoleLogBlobURI == nil {
		return "", fmt.Errorf("VM %s has no serial log", name)
	}
	blob, err := download(ctx, c.web, *links.SerialConsoleLogBlobURI)
	if err != nil {
		return "", c.explain(doing, err)
	}
	defer blob.Close()
	data, err := io.ReadAll(blob)
	if err != nil {
		return "", c.explain(doing, err)
	}
	// The log is a page blob, padded with zeros to a whole page.
	text := strings.TrimRight(string(data), "\x00")
	return text[max(0, len(text)-consoleTail):], nil
}

// Stop keeps the VM allocated, so that starting it again cannot fail for lack of capacity.
func (a *adapter) Stop(ctx context.Context, ref platform.Ref) error {
	return a.power(ctx, ref, platform.Stopped, func(c *client, group, name string) error {
		poller, err := c.vms.BeginPowerOff(ctx, group, name, nil)
		return c.explain("stopping VM "+name, finish(ctx, poller, err))
	})
}

func (a *adapter) Start(ctx context.Context, ref platform.Ref) error {
	return a.power(ctx, ref, platform.Running, func(c *client, group, name string) error {
		poller, err := c.vms.BeginStart(ctx, group, name, nil)
		return c.explain("starting VM "+name, finish(ctx, poller, err))
	})
}

func (a *adapter) power(
	ctx context.Context, ref platform.Ref, want platform.State, operate func(c *client, group, name string) error,
) error {
	c, group, name, err := a.locate(ctx, ref)
	if err != nil {
		return err
	}
	target, err := instance.Existing(ctx, a, ref)
	if err != nil {
		return err
	}
	if err := operate(c, group, name); err != nil {
		return err
	}
	// The instance view lags behind the operation.
	return poll.State(ctx, a, target.ID, want)
}

// locate returns the resource group and name of the VM that ref means.
func (a *adapter) locate(ctx context.Context, ref platform.Ref) (c *client, group, name string, err error) {
	if c, err = a.connect(ctx); err != nil {
		return nil, "", "", err
	}
	switch {
	case ref == platform.Ref{}:
		return nil, "", "", instance.ErrEmptyRef
	case ref.ID == "" && ref.ProviderID == "":
		return c, c.group, ref.Name, nil
	}
	id, err := arm.ParseResourceID(strings.TrimPrefix(instance.Label(ref), "azure://"))
	if err != nil || !strings.EqualFold(id.ResourceType.String(), vmType) {
		return nil, "", "", fmt.Errorf("%q does not name an Azure VM", instance.Label(ref))
	}
	return c, id.ResourceGroupName, id.Name, nil
}

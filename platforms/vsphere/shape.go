package vsphere

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/nodelife/nodelife/platforms/internal/setting"
)

const (
	envCPUs        = "NODELIFE_VSPHERE_CPUS"
	envMemory      = "NODELIFE_VSPHERE_MEMORY_MIB"
	envDisk        = "NODELIFE_VSPHERE_DISK_GIB"
	envAddress     = "NODELIFE_VSPHERE_ADDRESS"
	envGateway     = "NODELIFE_VSPHERE_GATEWAY"
	envNameservers = "NODELIFE_VSPHERE_NAMESERVERS"
)

// shape is a new VM's size and addressing.
type shape struct {
	cpus, memoryMiB, diskGiB int32
	// address is the zero value for DHCP.
	address     netip.Prefix
	gateway     netip.Addr
	nameservers []netip.Addr
}

func readShape(getenv func(string) string) (shape, error) {
	var s shape
	var errs [4]error
	s.cpus, errs[0] = setting.Count(getenv, envCPUs, 2)
	s.memoryMiB, errs[1] = setting.Count(getenv, envMemory, 8192)
	s.diskGiB, errs[2] = setting.Count(getenv, envDisk, 120)
	errs[3] = s.readAddress(getenv)
	return s, cmp.Or(errs[:]...)
}

func (s *shape) readAddress(getenv func(string) string) (err error) {
	address, gateway := strings.TrimSpace(getenv(envAddress)), strings.TrimSpace(getenv(envGateway))
	nameservers := setting.List(getenv, envNameservers)
	if address == "" && gateway == "" && len(nameservers) == 0 {
		return nil
	}
	if s.address, err = netip.ParsePrefix(address); err != nil {
		return setting.Wrong(envAddress, "%q is not an address with a prefix length, such as 192.0.2.20/24", address)
	}
	if s.gateway, err = netip.ParseAddr(gateway); err != nil || s.gateway.Is4() != s.address.Addr().Is4() {
		return setting.Wrong(envGateway, "%q is not a gateway for %s", gateway, address)
	}
	if len(nameservers) == 0 {
		return setting.Wrong(envNameservers, "a static address needs a name server, to find the cluster's API")
	}
	for _, text := range nameservers {
		ip, err := netip.ParseAddr(text)
		if err != nil {
			return setting.Wrong(envNameservers, "%q is not an IP address", text)
		}
		s.nameservers = append(s.nameservers, ip)
	}
	return nil
}

// kernelArguments gives the static address in dracut's syntax.
func (s shape) kernelArguments(hostname string) string {
	mask := strconv.Itoa(s.address.Bits())
	if s.address.Addr().Is4() {
		mask = net.IP(net.CIDRMask(s.address.Bits(), 32)).String()
	}
	arguments := fmt.Sprintf("ip=%s::%s:%s:%s::none", bracketed(s.address.Addr()), bracketed(s.gateway), mask, hostname)
	for _, ip := range s.nameservers {
		arguments += " nameserver=" + bracketed(ip)
	}
	return arguments
}

func bracketed(ip netip.Addr) string {
	if ip.Is4() {
		return ip.String()
	}
	return "[" + ip.String() + "]"
}

// deviceChanges grows the template's first disk and gives the VM one NIC on the chosen network.
func (s shape) deviceChanges(p *placement) ([]types.BaseVirtualDeviceConfigSpec, error) {
	devices := object.VirtualDeviceList(p.template.Config.Hardware.Device)
	var changes []types.BaseVirtualDeviceConfigSpec
	change := func(operation types.VirtualDeviceConfigSpecOperation, device types.BaseVirtualDevice) {
		changes = append(changes, &types.VirtualDeviceConfigSpec{Operation: operation, Device: device})
	}

	disks := devices.SelectByType((*types.VirtualDisk)(nil))
	if len(disks) == 0 {
		return nil, setting.Wrong(envTemplate, "template %s has no disk", p.template.Name)
	}
	if disk, size := disks[0].(*types.VirtualDisk), int64(s.diskGiB)<<30; size > disk.CapacityInKB<<10 {
		disk.CapacityInBytes, disk.CapacityInKB = size, size>>10
		change(types.VirtualDeviceConfigSpecOperationEdit, disk)
	}

	nics := devices.SelectByType((*types.VirtualEthernetCard)(nil))
	switch {
	case p.network == nil && len(nics) == 0:
		return nil, setting.Missing(envNetwork, "neither the cluster nor template %s names a network", p.template.Name)
	case p.network != nil:
		// Replacing the cards also drops what ties them to their old switch.
		for _, nic := range nics {
			change(types.VirtualDeviceConfigSpecOperationRemove, nic)
		}
		nic, err := devices.CreateEthernetCard("vmxnet3", p.network)
		if err != nil {
			return nil, fmt.Errorf("describing the network card: %w", err)
		}
		nic.GetVirtualDevice().Connectable = &types.VirtualDeviceConnectInfo{StartConnected: true}
		change(types.VirtualDeviceConfigSpecOperationAdd, nic)
	}
	return changes, nil
}

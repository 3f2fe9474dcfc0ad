package hardware

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"github.com/nodelife/nodelife/hack/lab/internal/provider"
	"github.com/nodelife/nodelife/hack/lab/internal/thread"
)

var subnets = []netip.Prefix{provider.MainSubnet, provider.WorkerSubnet}

// SetUpNetwork makes the caller's network namespace, which must be new, the router
// between the subnets. It has no default route.
func SetUpNetwork(family provider.IPFamily) error {
	links, err := netlink.LinkList()
	if err != nil {
		return fmt.Errorf("listing links: %w", err)
	}
	for _, link := range links {
		if link.Attrs().Flags&net.FlagUp != 0 {
			return fmt.Errorf("link %s is up: this is not a new network namespace", link.Attrs().Name)
		}
	}
	err = errors.Join(
		netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}}),
		os.WriteFile("/proc/sys/net/ipv4/ip_forward", []byte("1"), 0))
	for _, subnet := range subnets {
		// A bridge with no address of its own would change it as hosts come and go.
		bridge := &netlink.Bridge{LinkAttrs: netlink.LinkAttrs{Name: bridgeOf(subnet), HardwareAddr: macOf(routerOf(subnet))}}
		err = errors.Join(err, netlink.LinkAdd(bridge), netlink.LinkSetUp(bridge),
			netlink.AddrAdd(bridge, &netlink.Addr{IPNet: ipNet(routerOf(subnet), subnet.Bits())}))
		if family.HasV6() {
			twin := &netlink.Addr{
				IPNet: ipNet(provider.Twin(routerOf(subnet)), provider.TwinNetwork(subnet).Bits()),
				Flags: unix.IFA_F_NODAD,
			}
			err = errors.Join(err, netlink.AddrAdd(bridge, twin), os.WriteFile("/proc/sys/net/ipv6/conf/all/forwarding", []byte("1"), 0))
		}
	}
	if err != nil {
		return fmt.Errorf("setting up the lab's network: %w", err)
	}
	return nil
}

// cable is one boot's network namespace and its link to the router.
type cable struct {
	namespace netns.NsHandle
	port      netlink.Link
}

func plug(address netip.Addr, family provider.IPFamily) (*cable, error) {
	subnet := subnetOf(address)
	bridge, err := netlink.LinkByName(bridgeOf(subnet))
	if err != nil {
		return nil, err
	}
	c := &cable{}
	newNamespace := func() (err error) {
		c.namespace, err = netns.New()
		return err
	}
	if err := thread.Disposable(newNamespace); err != nil {
		return nil, fmt.Errorf("making a network namespace: %w", err)
	}
	attrs := netlink.NewLinkAttrs()
	attrs.Name, attrs.MasterIndex = fmt.Sprintf("host%x", address.As4()), bridge.Attrs().Index
	port := netlink.NewVeth(attrs)
	port.PeerName, port.PeerNamespace, port.PeerHardwareAddr = "eth0", netlink.NsFd(c.namespace), macOf(address)
	c.port = port
	err = errors.Join(netlink.LinkAdd(port), netlink.LinkSetUp(port))
	for i, pods := range family.Networks(podSubnetOf(address)) {
		route := &netlink.Route{Dst: ipNet(pods.Addr(), pods.Bits()), Gw: family.Addresses(address)[i].AsSlice()}
		err = errors.Join(err, netlink.RouteReplace(route))
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("linking %s to the router: %w", address, err), c.unplug())
	}
	return c, nil
}

func (c *cable) path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), c.namespace) }

func (c *cable) unplug() error { return errors.Join(netlink.LinkDel(c.port), c.namespace.Close()) }

// subnetOf returns the zero prefix for an address outside the lab.
func subnetOf(address netip.Addr) netip.Prefix {
	for _, subnet := range subnets {
		if subnet.Contains(address) {
			return subnet
		}
	}
	return netip.Prefix{}
}

// podSubnetOf gives host 10.0.s.h the pods 10.(128+s).h.0/24.
func podSubnetOf(address netip.Addr) netip.Prefix {
	host, pods := address.As4(), provider.ClusterNetwork.Addr().As4()
	pods[1] += host[2]
	pods[2] = host[3]
	return netip.PrefixFrom(netip.AddrFrom4(pods), 24)
}

func routerOf(subnet netip.Prefix) netip.Addr { return subnet.Addr().Next() }

func bridgeOf(subnet netip.Prefix) string { return fmt.Sprint("subnet", subnet.Addr().As4()[2]) }

// macOf is the same on every boot, so that neighbours' ARP caches stay right.
func macOf(address netip.Addr) net.HardwareAddr { return append([]byte{2, 0}, address.AsSlice()...) }

func ipNet(address netip.Addr, bits int) *net.IPNet {
	return &net.IPNet{IP: address.AsSlice(), Mask: net.CIDRMask(bits, address.BitLen())}
}

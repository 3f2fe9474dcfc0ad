package provider

import (
	"fmt"
	"net/netip"
	"strings"
)

// IPFamily says which address families a cluster's nodes, pods and Services have. The zero value is IPv4.
//
// The lab's addresses are written in IPv4, and each has an IPv6 twin. Hosts keep their IPv4 address in every
// family, and reach the API server, the Ignition server and their BMCs by it.
type IPFamily string

// The families. IPv4 is the primary one of Dual.
const (
	V4   IPFamily = "v4"
	Dual IPFamily = "dual"
	V6   IPFamily = "v6"
)

// HasV6 reports whether the family includes IPv6.
func (f IPFamily) HasV6() bool { return f == Dual || f == V6 }

// Addresses returns an address of the lab in each of the families, the primary first.
func (f IPFamily) Addresses(v4 netip.Addr) []netip.Addr { return pick(f, v4, Twin(v4)) }

// Networks is Addresses for a network.
func (f IPFamily) Networks(v4 netip.Prefix) []netip.Prefix { return pick(f, v4, TwinNetwork(v4)) }

func pick[T any](f IPFamily, v4, v6 T) []T {
	switch f {
	case Dual:
		return []T{v4, v6}
	case V6:
		return []T{v6}
	}
	return []T{v4}
}

// Twin returns the IPv6 address that goes with one of the lab's. Pods and Services get OpenShift's usual prefixes.
func Twin(v4 netip.Addr) netip.Addr {
	b := v4.As4()
	switch {
	case ServiceNetwork.Contains(v4):
		return netip.AddrFrom16([16]byte{0xfd, 0x02, 14: b[2], 15: b[3]})
	case ClusterNetwork.Contains(v4):
		return netip.AddrFrom16([16]byte{0xfd, 0x01, 6: b[1] - ClusterNetwork.Addr().As4()[1], 7: b[2], 15: b[3]})
	}
	return netip.AddrFrom16([16]byte{0xfd, 0x2e, 7: b[2], 15: b[3]})
}

// TwinNetwork is Twin for a network.
func TwinNetwork(v4 netip.Prefix) netip.Prefix {
	bits := 64
	switch v4 {
	case ServiceNetwork:
		bits = 112
	case ClusterNetwork:
		bits = 48
	}
	return netip.PrefixFrom(Twin(v4.Addr()), bits)
}

// List joins addresses or networks with commas, as Kubernetes' flags take them.
func List[T fmt.Stringer](items []T) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return strings.Join(texts, ",")
}

package baremetal

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"strings"
)

// bmc says how to reach a host's management controller. Without an endpoint, there is none.
type bmc struct {
	// endpoint is the scheme and authority.
	endpoint string
	// system is the path of the ComputerSystem, and may be empty where there is only one.
	system string
	// protocol is set when the address names one other than Redfish.
	protocol string

	user, password string
	insecure       bool
	// source names where all this is set.
	source string
}

// parseBMC takes a bare host, or an address as a BareMetalHost has it, such as
// idrac-virtualmedia+http://host/redfish/v1/Systems/1. Errors do not quote it.
func parseBMC(address, scheme, system string) (bmc, error) {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Is6() {
		address = "[" + address + "]"
	}
	if !strings.Contains(address, "://") {
		address = cmp.Or(strings.TrimSpace(scheme), "https") + "://" + address
	}
	if strings.Contains(address, "@") {
		return bmc{}, errors.New("must not hold a user or password")
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return bmc{}, errors.New("is not a host or a URL")
	}

	var b bmc
	driver, transport, _ := strings.Cut(u.Scheme, "+")
	if driver == "http" || transport == "http" {
		b.endpoint = "http://" + strings.TrimSuffix(strings.ToLower(u.Host), ":80")
	} else {
		b.endpoint = "https://" + strings.TrimSuffix(strings.ToLower(u.Host), ":443")
	}
	isRedfish := strings.HasPrefix(driver, "http") || strings.Contains(driver, "redfish") ||
		driver == "idrac-virtualmedia" || driver == "ilo5-virtualmedia"
	if !isRedfish {
		b.protocol = driver
	}
	path := cmp.Or(strings.Trim(u.Path, "/"), strings.Trim(system, "/ "))
	if path != "" && path != "redfish/v1" && path != "redfish/v1/Systems" {
		b.system = "/" + path
	}
	return b, nil
}

func (b bmc) speaksRedfish() bool { return b.endpoint != "" && b.protocol == "" }

// sameSystem is true when in doubt: an address with no path may mean any system of that BMC.
func (b bmc) sameSystem(other bmc) bool {
	_, here, _ := strings.Cut(b.endpoint, "://")
	_, there, _ := strings.Cut(other.endpoint, "://")
	return here != "" && here == there && (b.system == "" || other.system == "" || strings.EqualFold(b.system, other.system))
}

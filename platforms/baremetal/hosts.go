package baremetal

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodelife/nodelife/internal/userfile"
	"github.com/nodelife/nodelife/platforms/internal/setting"
)

const (
	envHosts  = "NODELIFE_BAREMETAL_HOSTS"
	envSpares = "NODELIFE_BAREMETAL_SPARES"
	envDomain = "NODELIFE_BAREMETAL_DOMAIN"
)

// host is a physical machine in the hosts file.
type host struct {
	name       string
	nodeName   string
	spare      bool
	ips        []netip.Addr
	macs       []string
	rootDevice string
	// bmcAddress is as written, for the user's commands.
	bmcAddress string
	bmc        bmc
}

// entry is a host as it is written. The keys are those of OpenShift CI's hosts.yaml, which
// has many more, plus spare and node_name. A string field keeps a password such as 0123 as typed.
type entry struct {
	Name            string `yaml:"name"`
	NodeName        string `yaml:"node_name"`
	Spare           string `yaml:"spare"`
	IP              string `yaml:"ip"`
	IPv6            string `yaml:"ipv6"`
	MAC             string `yaml:"mac"`
	ProvisioningMAC string `yaml:"provisioning_mac"`
	RootDevice      string `yaml:"root_device"`
	BMCAddress      string `yaml:"bmc_address"`
	BMCUser         string `yaml:"bmc_user"`
	BMCPass         string `yaml:"bmc_pass"`
	RedfishUser     string `yaml:"redfish_user"`
	RedfishPassword string `yaml:"redfish_password"`
	RedfishScheme   string `yaml:"redfish_scheme"`
	RedfishBaseURI  string `yaml:"redfish_base_uri"`
}

// loadHosts reads the file on every call, so that taking a host off the spares takes effect at once.
func (a *adapter) loadHosts() ([]host, error) {
	path := a.cluster.Getenv(envHosts)
	if path == "" {
		return nil, setting.Missing(envHosts, "no hosts file is configured")
	}
	data, err := userfile.Read(path, userfile.SettingsMiB)
	if err != nil {
		return nil, setting.Wrong(envHosts, "reading the hosts file: %w", err)
	}
	hosts, err := parseHosts(data, strings.Trim(a.cluster.Getenv(envDomain), ". "))
	if err != nil {
		return nil, setting.Wrong(envHosts, "%s: %w", path, err)
	}
	for _, name := range setting.List(a.cluster.Getenv, envSpares) {
		i := slices.IndexFunc(hosts, func(h host) bool { return strings.EqualFold(h.name, name) })
		if i < 0 {
			return nil, setting.Wrong(envSpares, "%s lists no host named %s", path, name)
		}
		hosts[i].spare = true
	}
	return hosts, nil
}

func parseHosts(data []byte, domain string) ([]host, error) {
	// The decoder below meets any other error again, and words it without a password.
	if err := userfile.CheckAliases(data); errors.Is(err, userfile.ErrAliases) {
		return nil, err
	}
	var hosts []host
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var nodes []yaml.Node
		err := decoder.Decode(&nodes)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, yamlError(err, "a list of hosts")
		}
		for _, node := range nodes {
			var e entry
			if err := node.Decode(&e); err != nil {
				return nil, yamlError(err, "a host whose keys each appear once and have a plain value")
			}
			h, err := e.host(domain)
			if err == nil {
				err = h.checkDistinct(hosts)
			}
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", node.Line, err)
			}
			hosts = append(hosts, h)
		}
	}
	if len(hosts) == 0 {
		return nil, errors.New("it lists no host")
	}
	return hosts, nil
}

var lineNumber = regexp.MustCompile(`line \d+: `)

// yamlError keeps only the line number, since the parser's message may quote a password.
func yamlError(err error, expected string) error {
	line := lineNumber.FindString(err.Error())
	if errors.As(err, new(*yaml.TypeError)) {
		return fmt.Errorf("%sexpected %s", line, expected)
	}
	return fmt.Errorf("%snot valid YAML; indent with spaces, save as UTF-8 and quote passwords", line)
}

func (e entry) host(domain string) (h host, err error) {
	h = host{name: strings.TrimSpace(e.Name), rootDevice: e.RootDevice, bmcAddress: strings.TrimSpace(e.BMCAddress)}
	if h.name == "" {
		return h, errors.New("a host has no name")
	}
	h.nodeName = cmp.Or(strings.TrimSpace(e.NodeName), h.name)
	if domain != "" && e.NodeName == "" && !strings.Contains(h.name, ".") {
		h.nodeName += "." + domain
	}
	h.nodeName = strings.ToLower(strings.TrimSuffix(h.nodeName, "."))
	if len(validation.IsDNS1123Subdomain(h.nodeName)) > 0 {
		return h, fmt.Errorf("%q cannot be a Node's name; set node_name", h.nodeName)
	}
	if h.spare, err = setting.Bool(func(string) string { return e.Spare }, "spare"); err != nil {
		return h, fmt.Errorf("host %s: spare must be true or false", h.name)
	}
	for _, text := range strings.Fields(e.IP + " " + e.IPv6) {
		address, _, _ := strings.Cut(text, "/")
		ip, err := netip.ParseAddr(address)
		if err != nil {
			return h, fmt.Errorf("host %s: %q is not an IP address", h.name, text)
		}
		h.ips = append(h.ips, ip)
	}
	for _, text := range strings.Fields(e.MAC + " " + e.ProvisioningMAC) {
		mac, err := net.ParseMAC(text)
		if err != nil {
			return h, fmt.Errorf("host %s: %q is not a MAC address", h.name, text)
		}
		h.macs = append(h.macs, mac.String())
	}

	if h.bmcAddress != "" {
		if h.bmc, err = parseBMC(h.bmcAddress, e.RedfishScheme, e.RedfishBaseURI); err != nil {
			return h, fmt.Errorf("host %s: bmc_address %w", h.name, err)
		}
	}
	h.bmc.user, h.bmc.password = cmp.Or(e.RedfishUser, e.BMCUser), cmp.Or(e.RedfishPassword, e.BMCPass)
	h.bmc.source = fmt.Sprintf("host %s in %s", h.name, envHosts)
	return h, nil
}

// checkDistinct catches a copied entry, which would have one host's name switch another's power.
func (h host) checkDistinct(others []host) error {
	for _, other := range others {
		switch {
		case strings.EqualFold(h.name, other.name) || h.nodeName == other.nodeName:
			return fmt.Errorf("host %s is listed twice", h.name)
		case h.bmc.sameSystem(other.bmc):
			return fmt.Errorf("hosts %s and %s have the same BMC address", other.name, h.name)
		}
	}
	return nil
}

// answersTo compares names as hosts are known: without regard to case, with or without a domain.
func (h host) answersTo(name string) bool {
	matches := func(own string) bool { return strings.EqualFold(shortName(name), shortName(own)) }
	return name != "" && (matches(h.name) || matches(h.nodeName))
}

func shortName(name string) string {
	short, _, _ := strings.Cut(name, ".")
	return short
}

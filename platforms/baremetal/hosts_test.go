package baremetal

import (
	"net/netip"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"github.com/nodelife/nodelife/platforms/internal/clustertest"
)

const ciHosts = `- name: worker-a-00
  host: 17
  ip: 192.0.2.20
  mac: 52:54:00:11:00:20
  provisioning_mac: 52-54-00-AA-00-21
  bmc_address: bmc.test
  bmc_user: root
  bmc_pass: 0123
  bmc_forwarded_port: 13017
  redfish_scheme: idrac-virtualmedia
  redfish_base_uri: /redfish/v1/Systems/System.Embedded.1/
  root_device: /dev/sda
`

func TestHostsFileHoweverItWasSaved(t *testing.T) {
	g := NewWithT(t)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(ciHosts)
	g.Expect(err).To(Succeed())
	for _, text := range []string{
		ciHosts,
		"\ufeff" + ciHosts,
		strings.ReplaceAll(ciHosts, "\n", "\r\n"),
		"---\n" + ciHosts + "---\n",
		utf16,
	} {
		g.Expect(parseHosts([]byte(text), "")).To(Equal([]host{{
			name: "worker-a-00", nodeName: "worker-a-00", rootDevice: "/dev/sda", bmcAddress: "bmc.test",
			ips: []netip.Addr{netip.MustParseAddr("192.0.2.20")}, macs: []string{"52:54:00:11:00:20", "52:54:00:aa:00:21"},
			bmc: bmc{
				endpoint: "https://bmc.test", system: "/redfish/v1/Systems/System.Embedded.1",
				user: "root", password: "0123", source: "host worker-a-00 in " + envHosts,
			},
		}}))
	}
}

func TestBadHostsFileNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "lists no host",
		"bmc_pass: " + clustertest.Secret:    "line 1: expected a list of hosts",
		"- " + clustertest.Secret:            "line 1: expected a host",
		"- {name: a, spare: no, spare: yes}": "appear once",
		"- bmc_pass: *" + clustertest.Secret: "quote passwords",
		"- ip: 192.0.2.1":                    "no name",
		"- name: <name>":                     "cannot be a Node's name",
		"- {name: a, spare: maybe}":          "true or false",
		"- {name: a, ip: 192.0.2}":           "not an IP address",
		"- {name: a, mac: 52:54}":            "not a MAC address",
		"- name: a\n- name: A":               "line 2: host A is listed twice",
		"- {name: a, bmc_address: 'bmc.test:443'}\n- {name: b, bmc_address: 'redfish://BMC.test/redfish/v1/Systems/1'}": "same BMC address",

		"- {name: a, bmc_address: 'https://root:" + clustertest.Secret + "@bmc.test'}": "must not hold a user or password",

		strings.Repeat("#", 5<<20): "larger than the 4 MiB",

		"- {ip: &x " + strings.Repeat("a", 3000) + "}\n" + strings.Repeat("- {ip: *x}\n", 900): "aliases",
	} {
		_, err := newAdapter(map[string]string{envHosts: clustertest.File(t, text)}).loadHosts()
		clustertest.WantWrong(t, err, envHosts)
		NewWithT(t).Expect(err.Error()).To(ContainSubstring(want))
	}
}

func TestBMCAddresses(t *testing.T) {
	for address, want := range map[string]bmc{
		"2001:db8::1":                  {endpoint: "https://[2001:db8::1]"},
		"https://bmc.test/redfish/v1/": {endpoint: "https://bmc.test"},
		"ipmi://bmc.test:623":          {endpoint: "https://bmc.test:623", protocol: "ipmi"},
		"redfish-virtualmedia+http://bmc.test:8000/redfish/v1/Systems/1": {
			endpoint: "http://bmc.test:8000", system: "/redfish/v1/Systems/1",
		},
	} {
		NewWithT(t).Expect(parseBMC(address, "", "")).To(Equal(want))
	}
}

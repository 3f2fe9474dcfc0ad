package provider

import (
	"net"
	"net/netip"
	"strconv"
)

// OpenShift's default networks.
var (
	// ServiceNetwork holds the cluster IPs; the first is the kubernetes Service.
	ServiceNetwork = netip.MustParsePrefix("172.30.0.0/16")
	// DNSAddress is the cluster's DNS Service.
	DNSAddress = netip.MustParseAddr("172.30.0.10")
	// ClusterNetwork holds the pods' addresses.
	ClusterNetwork = netip.MustParsePrefix("10.128.0.0/14")
)

// The ports that the lab itself takes on Gateway.
const (
	APIPort               = 6443
	IgnitionPort          = 22623
	PlainIgnitionPort     = 22624
	AdmissionPort         = 17443
	TenantWebhookPort     = 17444
	MachineWebhookPort    = 17445
	ActuatorPort          = 17446
	ClusterAPIWebhookPort = 17447
	ProviderWebhookPort   = 17448
)

// Endpoint returns host:port for a port on Gateway.
func Endpoint(port int) string { return net.JoinHostPort(Gateway.String(), strconv.Itoa(port)) }

// APIURL is where everyone reaches the API server.
func APIURL() string { return "https://" + Endpoint(APIPort) }

// ShareDir is where a node sees the lab's own program, as "nodelife-lab", and the
// faults that are set, under "faults". The stand-ins that run in pods need both.
const ShareDir = "/usr/local/lab"

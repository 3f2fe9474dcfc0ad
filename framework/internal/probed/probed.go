// Package probed holds what the built-in probes find out about a host.
package probed

import (
	"github.com/nodelife/nodelife/framework/internal/private"
	"github.com/nodelife/nodelife/framework/state"
)

// The names of the built-in probes that only the built-in checks use. Each fills the field of [Findings] that has its name.
const (
	// StreamsProbe reads a pod's log and runs a command in the pod, through the kubelet's serving certificate.
	StreamsProbe = "streams"
	// DaemonProbe reads the status of the machine-config daemon's pod on the node.
	DaemonProbe = "daemon"
	// KubeletServiceProbe asks the host's systemd about kubelet.service.
	KubeletServiceProbe = "kubelet-service"
	// WorkloadProbe has the scheduler place an ordinary pod on the node.
	WorkloadProbe = "workload"
	// ServiceNetworkProbe requests the kubernetes Service from the host's network.
	ServiceNetworkProbe = "service-network"
	// DNSProbe has an ordinary pod request the kubernetes Service by name.
	DNSProbe = "dns"
	// PodsEndingProbe looks for other people's pods that are ending on the node.
	PodsEndingProbe = "pods-ending"
)

// Findings are the latest results of all of a wait's probes. A nil one means that no probe is looking.
type Findings struct {
	// Observations are those that any check may read.
	state.Observations

	// Streams says whether logs and exec work.
	Streams *state.Observed[Streams]
	// Daemon is how far the machine-config daemon's pod has got.
	Daemon *state.Observed[Workload]
	// KubeletService is the state of kubelet.service.
	KubeletService *state.Observed[Unit]
	// Workload is how far an ordinary pod got.
	Workload *state.Observed[Workload]
	// ServiceNetwork holds the attempts to reach Services from the host.
	ServiceNetwork *state.Observed[[]Attempt]
	// DNS holds an ordinary pod's attempts to reach a Service by name.
	DNS *state.Observed[[]Attempt]
	// Evictions lists the pods that a drain has yet to move, each with why.
	Evictions *state.Observed[[]string]
	// PodsEnding is true while somebody's pod on the node is ending within its grace period.
	PodsEnding *state.Observed[bool]
	// Remains lists what the provider still holds of a host that should be gone.
	Remains *state.Observed[[]string]
}

// Show gives a host the findings, for its checks to read.
func Show(host *state.Host, findings Findings) {
	host.Seen, private.Of(host).Findings = findings.Observations, findings
}

// Of returns the findings that a host was shown.
func Of(host state.Host) Findings {
	findings, _ := private.Of(&host).Findings.(Findings) // There are none outside a wait.
	findings.Observations = host.Seen
	return findings
}

// Streams is the outcome of reading a pod's log and running a command in it.
type Streams struct {
	// Refusal is what the API server said of its connection to the kubelet, or "" if both worked.
	Refusal string
}

// Unit is a systemd unit's state, in systemctl's words.
type Unit struct {
	Enabled, Active string
}

// Workload is how far a pod got.
type Workload struct {
	Scheduled, Running bool
	Detail             string
}

// Package probed holds what the built-in probes find out about a host.
package probed

// The names of the built-in probes that only the built-in checks use. Each fills the field of state.Observations that has its name.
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

// Streams is the outcome of reading a pod's log and running a command in it.
type Streams struct {
	// Refusal is what the API server said of its connection to the kubelet, or "" if both worked.
	Refusal string `json:"Refusal"`
}

// Unit is a systemd unit's state, in systemctl's words.
type Unit struct {
	Enabled string `json:"Enabled"`
	Active  string `json:"Active"`
}

// Workload is how far a pod got.
type Workload struct {
	Scheduled bool   `json:"Scheduled"`
	Running   bool   `json:"Running"`
	Detail    string `json:"Detail"`
}

package probed

// HostConfigProbe reads from the host whatever two rendered configs differ in. Its finding is a [HostConfig] among the polled ones.
const HostConfigProbe = "host-config"

// Part is a kind of thing that a MachineConfig decides about a host.
type Part string

// The parts.
const (
	File           Part = "file"
	SystemdUnit    Part = "unit"
	SSHKeys        Part = "ssh-keys"
	Password       Part = "password"
	KernelArgument Part = "kernel-argument"
	Extension      Part = "extension"
	KernelType     Part = "kernel-type"
	BootedImage    Part = "booted-image"
	// Section is any other part of a config, which the daemon does not apply to a running host.
	Section Part = "section"
)

// HostConfig is how a host stands against a rendered config. It holds no contents, keys or hashes, and no digest of them.
type HostConfig struct {
	// Wanted names the rendered config, and Other the one that it was compared with.
	Wanted string `json:"Wanted"`
	Other  string `json:"Other"`
	// Right, Wrong and Unjudged divide the things in which the two differ.
	Right    []Difference `json:"Right"`
	Wrong    []Difference `json:"Wrong"`
	Unjudged []Difference `json:"Unjudged"`
}

// Difference is one thing in which two rendered configs differ.
type Difference struct {
	Part Part `json:"Part"`
	// Subject names it, as in "file /etc/example".
	Subject string `json:"Subject"`
	// Detail says what is wrong with it on the host, or why it cannot be judged.
	Detail string `json:"Detail,omitempty"`
}

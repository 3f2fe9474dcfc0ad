// Package logline reads the free text that a cluster writes: logs, journals, events and consoles.
// It knows their forms, and nothing of any one fault.
package logline

import (
	"iter"
	"time"
)

// Source is where a line comes from.
type Source string

// The sources, as reports name them.
const (
	// Details are a verdict's own, which quote conditions, annotations and probes.
	Details Source = "status"
	Events  Source = "events"
	Pods    Source = "pods"
	// Comparison is what only the broken nodes have. Its lines are nodelife's own words.
	Comparison Source = "comparison"

	// These speak of one node.
	Console    Source = "console"
	Kubelet    Source = "kubelet"
	Runtime    Source = "container-runtime"
	Daemon     Source = "machine-config-daemon"
	ConfigNode Source = "machine-config-node"
	Network    Source = "ovnkube-controller"

	// These speak of every node.
	Approver        Source = "machine-approver"
	Controller      Source = "machine-config-controller"
	ConfigServer    Source = "machine-config-server"
	ConfigOperator  Source = "machine-config-operator"
	MachineAPI      Source = "machine-controller"
	MachineSets     Source = "machineset-controller"
	NodeLink        Source = "nodelink-controller"
	CloudController Source = "cloud-controller-manager"
	IgnitionServer  Source = "ignition-server"
	// ClusterAPI is Cluster API's own controllers, and its provider.
	ClusterAPI Source = "cluster-api"
)

// IsController reports whether a source is a program that serves the whole cluster.
func (s Source) IsController() bool {
	switch s {
	case Approver, Controller, ConfigServer, ConfigOperator, MachineAPI, MachineSets, NodeLink, CloudController, IgnitionServer, ClusterAPI:
		return true
	default:
		return false
	}
}

// Line is one entry of a log, or one event. Its JSON is part of a recording.
type Line struct {
	Source Source `json:"source"`
	Text   string `json:"text"`
	// At is zero if the line has no time.
	At time.Time `json:"at,omitzero"`
	// First is when the source first said the like, and Repeats is how often it has said it since. Text is the last of those.
	First   time.Time `json:"first,omitzero"`
	Repeats int       `json:"repeats,omitempty"`

	// The rest is set when the line is chosen for one failure.

	// Usual is true if the same is said of healthy nodes, about as often.
	Usual bool `json:"usual,omitempty"`
	// Chronic is true if the source already said the same before the trouble began.
	Chronic bool `json:"chronic,omitempty"`
	// Old is true if the source has not said it for so long that it may be over.
	Old bool `json:"old,omitempty"`
	// General is true for a controller's line that names no host.
	General bool `json:"general,omitempty"`
}

// Names yields each word of a text that could be an object's name, and each beginning of that word up to a dot.
func Names(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i := 0; i <= len(text); i++ {
			if i < len(text) && (isLetter(text[i]) || isDigit(text[i]) || text[i] == '-') {
				continue
			}
			if i > start && !yield(text[start:i]) {
				return
			}
			if i == start || i == len(text) || text[i] != '.' {
				start = i + 1
			}
		}
	}
}

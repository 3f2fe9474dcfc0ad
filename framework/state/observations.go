package state

import (
	"github.com/nodelife/nodelife/framework/platform"
	"github.com/nodelife/nodelife/framework/state/probed"
)

// Observations are what probes found out that the API's objects do not say.
// A nil one means that no probe is looking. The JSON keys are those of recording.json.
type Observations struct {
	// Instance is the provider's view of the host.
	Instance *Observed[platform.Instance] `json:"Instance"`
	// Polled holds the results of the probes that checks brought with them, by the probe's name.
	Polled map[string]*Observed[any] `json:"Polled"`

	// Streams says whether logs and exec work.
	Streams *Observed[probed.Streams] `json:"Streams"`
	// Daemon is how far the machine-config daemon's pod has got.
	Daemon *Observed[probed.Workload] `json:"Daemon"`
	// KubeletService is the state of kubelet.service.
	KubeletService *Observed[probed.Unit] `json:"KubeletService"`
	// Workload is how far an ordinary pod got.
	Workload *Observed[probed.Workload] `json:"Workload"`
	// ServiceNetwork holds the attempts to reach Services from the host.
	ServiceNetwork *Observed[[]probed.Attempt] `json:"ServiceNetwork"`
	// DNS holds an ordinary pod's attempts to reach a Service by name.
	DNS *Observed[[]probed.Attempt] `json:"DNS"`
	// Evictions lists the pods that a drain has yet to move, each with why.
	Evictions *Observed[[]string] `json:"Evictions"`
	// PodsEnding is true while somebody's pod on the node is ending within its grace period.
	PodsEnding *Observed[bool] `json:"PodsEnding"`
	// Remains lists what the provider still holds of a host that should be gone.
	Remains *Observed[[]string] `json:"Remains"`
}

// Observed is a probe's latest result.
type Observed[T any] struct {
	// Value is what the probe found.
	Value T `json:"Value"`
	// Unavailable says why there is no Value: the probe has not finished, or could not run.
	Unavailable string `json:"Unavailable"`
	// Permanent is true when trying again will not help, as with an image that cannot be pulled.
	Permanent bool `json:"Permanent"`
	// NotStarted is true while the probe's pod has not begun to run.
	NotStarted bool `json:"NotStarted,omitempty"`
	// Rejected is true when the node's kubelet had no room for the probe's pod.
	Rejected bool `json:"Rejected"`
}

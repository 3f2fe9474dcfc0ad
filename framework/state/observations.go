package state

import (
	"github.com/nodelife/nodelife/framework/platform"
)

// Observations are what probes found out that the API's objects do not say.
// A nil one means that no probe is looking.
type Observations struct {
	// Instance is the provider's view of the host.
	Instance *Observed[platform.Instance]
	// Polled holds the results of the probes that checks brought with them, by the probe's name.
	Polled map[string]*Observed[any]
}

// Observed is a probe's latest result.
type Observed[T any] struct {
	// Value is what the probe found.
	Value T
	// Unavailable says why there is no Value: the probe has not finished, or could not run.
	Unavailable string
	// Permanent is true when trying again will not help, as with an image that cannot be pulled.
	Permanent bool
	// Rejected is true when the node's kubelet had no room for the probe's pod.
	Rejected bool
}

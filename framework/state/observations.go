package state

import (
	"time"

	"github.com/nodelife/nodelife/framework/platform"
)

// Observations are what probes found out that the API's objects do not say.
// A nil one means that no probe is looking.
type Observations struct {
	// Instance is the provider's view of the host.
	Instance *Observed[platform.Instance]
	// Streams says whether logs and exec work.
	Streams *Observed[Streams]
	// Daemon is how far the machine-config daemon's pod has got.
	Daemon *Observed[Workload]
	// KubeletService is the state of kubelet.service.
	KubeletService *Observed[Unit]
	// Workload is how far an ordinary pod got.
	Workload *Observed[Workload]
	// ServiceNetwork holds the attempts to reach Services from the host.
	ServiceNetwork *Observed[[]Attempt]
	// DNS holds an ordinary pod's attempts to reach a Service by name.
	DNS *Observed[[]Attempt]
	// Evictions lists the pods that a drain has yet to move, each with why.
	Evictions *Observed[[]string]
	// PodsEnding is true while somebody's pod on the node is ending within its grace period.
	PodsEnding *Observed[bool]
	// Remains lists what the provider still holds of a host that should be gone.
	Remains *Observed[[]string]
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

// Reach is how one attempt to reach a Service ended.
type Reach string

// The ends of an attempt. All but Answered are failures.
const (
	Answered Reach = "answered"
	Refused  Reach = "refused"
	NoRoute  Reach = "no route"
	TimedOut Reach = "timed out"
	// Stalled means that the connection opened and no answer came.
	Stalled Reach = "stalled"
	// Broken means that the connection was closed or garbled before an answer.
	Broken Reach = "broken"
	// Unresolved means that the Service's name gave no address.
	Unresolved Reach = "not resolved"
)

// Way is how an attempt is made. The zero value is a small request to an address.
type Way string

// The other ways.
const (
	// FullSize is a request that fills several packets on any network, and asks for an answer that does too.
	FullSize Way = "full-size"
	// OverUDP and OverTCP look the Service's name up first.
	OverUDP Way = "UDP"
	OverTCP Way = "TCP"
)

// Attempt is one request to a Service.
type Attempt struct {
	URL   string
	Way   Way
	Reach Reach
	// Status is the HTTP status of an answer.
	Status int
	Took   time.Duration
}

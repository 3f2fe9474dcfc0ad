package tracked

import (
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// History is what watches have seen happen. A snapshot has none.
type History struct {
	// DeletedNodes holds the last form of each Node that was seen to go.
	DeletedNodes []*corev1.Node
	// DeletedAt holds when each of those Nodes was seen to go, by the API server's clock.
	DeletedAt map[types.UID]time.Time
	// NotReadyEvents holds each time that a Node was seen to stop being Ready.
	NotReadyEvents map[types.UID][]NotReadyEvent
	// DeletedMachines holds the last form of each Machine that was seen to go.
	DeletedMachines map[string]*machinev1.Machine
	// Cordons holds the last cordon that a stranger was seen to have on a Node.
	Cordons map[types.UID]Cordon
	// Renders counts how often each pool was seen to get another config.
	Renders map[string]int
}

// Cordon is a cordon by somebody other than the suite and the product.
type Cordon struct {
	// By is the program that cordoned the Node.
	By string
	// Began is when it was first seen, by the API server's clock.
	Began time.Time
	// Lifted is when it was seen to end, by this machine's clock, or zero while it lasts.
	Lifted time.Time
}

// NotReadyEvent is one time that a Node stopped being Ready.
type NotReadyEvent struct {
	// Condition is the Ready condition that told of it. It is true if the Node was Ready again by then.
	Condition corev1.NodeCondition
	// NearOutage is true if it was seen as the API came back from an outage, or soon after.
	NearOutage bool
}

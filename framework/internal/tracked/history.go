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
	// DeletedMachines holds the last form of each Machine that was seen to go.
	DeletedMachines map[string]*machinev1.Machine
	// Journal lists the changes since the cluster was first read in full.
	Journal Journal
}

package session

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodelife/nodelife/framework/internal/text"
	"github.com/nodelife/nodelife/framework/result"
)

// WithOSOf returns a result's list of nodes with the OS that each of these runs now, where the list lacks it.
func WithOSOf(known []result.NodeOS, nodes []*corev1.Node) []result.NodeOS {
	listed := sets.New(known...)
	known = slices.Clip(known) // A report that is being written may share the list.
	for _, node := range nodes {
		info := node.Status.NodeInfo
		now := result.NodeOS{Name: node.Name, OS: text.Line(info.OSImage), Kernel: text.Line(info.KernelVersion)}
		if now.OS != "" && !listed.Has(now) {
			known = append(known, now)
		}
	}
	return known
}

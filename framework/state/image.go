package state

import (
	"regexp"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
)

// PoolImage is what a pool says about image mode, also called on-cluster layering.
type PoolImage struct {
	// Layered is true when the pool's nodes are to run an image that the cluster builds.
	Layered bool
	// Building is true from when a build is due until it has ended.
	Building bool
	// Name is the image's pull spec. A pool does not always name it during a build, or after one that failed.
	// From OpenShift 4.23 it names it only while all its nodes are updated and available.
	Name string
	// Plain is true when the pool says that it has no image. A pool that says nothing is neither Plain nor Layered.
	Plain bool
}

// poolTargetLine ends the message of a pool's Updated or Updating condition.
var poolTargetLine = regexp.MustCompile(`MachineConfig \S+(?: / Image (\S+))?$`)

// layeredOnly matches what only a pool with a MachineOSConfig says in place of its target.
var layeredOnly = regexp.MustCompile(`OS image|\(mos[bc]: |^Pool update paused due to degraded condition`)

// ImageOf reads a pool's image off the messages of its conditions. No field of a pool holds the image,
// and the MachineOSConfig that does would take a permission that a reader of Nodes and pools lacks.
func ImageOf(pool *mcfgv1.MachineConfigPool) PoolImage {
	var image PoolImage
	hasTarget := false
	for _, condition := range pool.Status.Conditions {
		if condition.Type != mcfgv1.MachineConfigPoolUpdated && condition.Type != mcfgv1.MachineConfigPoolUpdating {
			continue
		}
		if match := poolTargetLine.FindStringSubmatch(condition.Message); match != nil {
			hasTarget, image.Name = true, match[1]
		} else if layeredOnly.MatchString(condition.Message) {
			image.Layered = true
			waiting := strings.HasPrefix(condition.Message, "Pool is waiting")
			image.Building = waiting && strings.Contains(condition.Message, "OS image build")
		}
	}
	image.Layered = image.Layered || image.Name != ""
	image.Plain = hasTarget && !image.Layered
	return image
}

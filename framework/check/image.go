package check

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodelife/nodelife/framework/internal/facts"
	"github.com/nodelife/nodelife/framework/stage"
	"github.com/nodelife/nodelife/framework/state"
)

// In image mode a new node may boot the base image and report Done. It is given its pool's image only
// when the pool has room, and then drains and reboots for it.

// buildSpans are the stages whose time an image build is allowed. It has no stage of its own.
func buildSpans() []stage.Stage { return []stage.Stage{stage.Instance, stage.Boot} }

// hasPoolImage judges a node that is Done, and has its pool's config.
func hasPoolImage(host state.Host, pool *mcfgv1.MachineConfigPool) Verdict {
	node := host.Node
	if !facts.ImageDue(node, pool) {
		return holds
	}
	v := NewFault("image-not-pools", "the node's image is not its pool's").
		Unmet(Waiting, configDetails(node, pool)...).since(facts.LastTurn(node), facts.PoolTurned(pool))
	v.Queued = pool.Spec.Paused || state.PoolCondition(pool, mcfgv1.MachineConfigPoolUpdating) != nil
	if obstacle := imageObstacle(node, pool); obstacle != "" {
		// The pool's controller is right to wait, so if this lasts it is no regression of this node's.
		v.Details, v.Inconclusive, v.Patient = append(v.Details, obstacle), true, newToImageMode(host)
	}
	return v
}

// imageObstacle says what, other than the node itself, keeps a pool from giving a node its image.
func imageObstacle(node *corev1.Node, pool *mcfgv1.MachineConfigPool) string {
	// The pool's count may be a few seconds old, and still include this node, which has only just become Ready.
	// The wait is then a moment longer.
	others := int(pool.Status.UnavailableMachineCount)
	if Unavailable(node) != "" {
		others--
	}
	switch {
	case state.ImageOf(pool).Building:
		return "the pool's image is being built"
	case others >= facts.MaxUnavailable(pool, pool.Status.MachineCount):
		return "it awaits its turn: other nodes use up the pool's maxUnavailable"
	}
	return ""
}

// takingFirstImage reports whether a new node's daemon is at work on the image: the drain, the pull or the reboot.
func takingFirstImage(host state.Host) bool {
	return facts.ChangesImage(host.Node) && host.Node.Annotations[state.ConfigState] == "Working" && newToImageMode(host)
}

// newToImageMode bounds the wait for a node's first image. It counts from the Node's creation, which a reboot
// loop does not reset, and allows a neighbour's drain and reboot as well as the node's own.
func newToImageMode(host state.Host) bool {
	limit := 30 * time.Minute
	platform := host.Cluster.Platform
	if platform == configv1.BareMetalPlatformType || !facts.HasMachineAPI(platform) || facts.IsMetalInstance(host) {
		limit = 90 * time.Minute
	}
	return host.Node.Annotations[facts.CurrentImage] == "" && within(host, limit, host.Node.CreationTimestamp.Time)
}

// within reports whether the cluster's clock shows that less than limit has passed since a moment.
func within(host state.Host, limit time.Duration, since time.Time) bool {
	return host.Cluster.Clock().Sub(since) < limit
}
